package clientconfig

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestFindHonoursVariablesAndLeavesOutFilesWithNoServer(t *testing.T) {
	root := t.TempDir()
	for variable, folder := range map[string]string{
		"HOME": "home", "CODEX_HOME": "codex", "CLAUDE_CONFIG_DIR": "claude", "XDG_CONFIG_HOME": "xdg",
	} {
		t.Setenv(variable, filepath.Join(root, folder))
	}
	const one = `{"mcpServers": {"a": {"command": "a"}}}`
	listing := map[string]string{
		"codex/config.toml":                 "[mcp_servers.a]\ncommand = 'a'",
		"home/.cursor/mcp.json":             "\ufeff// mine\r\n" + one,
		"home/.gemini/settings.json":        `{"mcpServers": `,
		"xdg/Code/User/profiles/7/mcp.json": one,
		"here/.vscode/mcp.json":             one,
		"elsewhere/.mcp.json":               one,
	}
	write := func(files map[string]string) (paths []string) {
		for name, text := range files {
			path := filepath.Join(root, name)
			if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte(text), 0o600) != nil {
				t.Fatal("cannot write " + path)
			}
			paths = append(paths, path)
		}
		return paths
	}
	write(map[string]string{
		"claude/.claude.json":                    `{"projects": {"` + root + `/elsewhere": {"mcpServers": {}}}}`,
		"xdg/zed/settings.json":                  `{"theme": "dark"}`,
		"home/.codeium/windsurf/mcp_config.json": "\n",
		"unknown/.mcp.json":                      one,
	})
	want := slices.Sorted(slices.Values(write(listing)))
	got := slices.DeleteFunc(Find(root+"/here"), func(file string) bool { return !strings.HasPrefix(file, root) })
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}
