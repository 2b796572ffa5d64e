package clientpaths

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestProtected(t *testing.T) {
	want := []string{
		"~/.claude.json", "~/.claude", "~/.cursor", "~/.codeium", "~/.codex", "~/.gemini",
		"~/.config/Claude", "~/.config/Code/User", "~/.config/zed", "/etc/claude-code",
	}
	if got := Protected(); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestInProject(t *testing.T) {
	want := []string{".mcp.json", ".claude", ".cursor", ".codex", ".gemini", ".vscode/mcp.json", ".zed"}
	if got := InProject(); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestManagedSettings(t *testing.T) {
	for client, want := range map[string]string{
		"claude-code": "/etc/claude-code/managed-settings.json",
		"cursor":      "",
		"unknown":     "",
	} {
		if got := ManagedSettings(client); got != want {
			t.Errorf("%s: got %q, want %q", client, got, want)
		}
	}
}

func TestEachClientsFileIsProtectedAndWatched(t *testing.T) {
	for _, client := range All() {
		if client.File == "" {
			continue
		}
		holdsFile := func(place string) bool { return strings.HasPrefix(client.File+"/", place+"/") }
		if !slices.ContainsFunc(client.InHome, holdsFile) {
			t.Errorf("%s: a server could be granted %s", client.Name, client.File)
		}
		if !regexp.MustCompile(client.ConfigPattern).MatchString(client.File) {
			t.Errorf("%s: a write to %s would go unnoticed", client.Name, client.File)
		}
	}
}

func TestConfigPattern(t *testing.T) {
	pattern := regexp.MustCompile(ConfigPattern())
	for file, want := range map[string]bool{
		"/work/.mcp.json":                     true,
		"/work/.claude/settings.local.json":   true,
		"/work/.claude/hooks/start.sh":        true,
		"/work/.cursor/rules/style.mdc":       true,
		"/work/.vscode/tasks.json":            true,
		"/work/.windsurfrules":                true,
		"/home/dev/.continue/config.yaml":     true,
		"/work/mcp.json":                      false,
		"/work/.vscode/launch.json":           false,
		"/work/.claude/hooks/":                false,
		"/home/dev/.claude.json.backup":       false,
		"/home/dev/.config/zed/themes/a.json": false,
	} {
		if got := pattern.MatchString(file); got != want {
			t.Errorf("%s: got %t, want %t", file, got, want)
		}
	}
}

func TestAVariableMovesAClientsFilesAndTheyStayProtected(t *testing.T) {
	t.Setenv("CLAUDE_CONFIG_DIR", "/c")
	t.Setenv("CODEX_HOME", "relative")
	t.Setenv("XDG_CONFIG_HOME", "/x/")
	for path, want := range map[string]string{
		"~/.claude.json": "/c/.claude.json",
		"~/.claude":      "/c",
		"~/.codex":       "~/.codex",
		"~/.config/zed":  "/x/zed",
	} {
		if got := Moved(path); got != want || !slices.Contains(Protected(), got) {
			t.Errorf("%s is at %s, and these are protected: %q", path, got, Protected())
		}
	}
}
