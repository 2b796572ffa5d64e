package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
)

// kits names, for each server's main file, the file of testdata/kit that speaks MCP for it.
var kits = map[string]string{"server.js": "mcp.js", "server.py": "mcpkit.py", "main.go": "mcp.go"}

// folder writes out a txtar archive, with the kit that its server needs, and returns the folder.
func folder(t *testing.T, archive string) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "tool")
	for _, file := range txtar.Parse([]byte(archive)).Files {
		path := filepath.Join(dir, file.Name)
		write(t, path, string(file.Data))
		if kit := kits[filepath.Base(path)]; kit != "" {
			write(t, filepath.Join(filepath.Dir(path), kit), read(t, "../testdata/kit/"+kit))
		}
	}
	return dir
}

func write(t testing.TB, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
}

func read(t testing.TB, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// filesWith returns the files under dir that contain text.
func filesWith(t *testing.T, dir, text string) []string {
	t.Helper()
	var found []string
	_ = filepath.WalkDir(dir, func(path string, entry os.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && strings.Contains(read(t, path), text) {
			found = append(found, path)
		}
		return nil
	})
	return found
}

// flipByte changes one bit of a file. A second call changes it back.
func flipByte(t *testing.T, path string) {
	t.Helper()
	const offset = 20
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	must(t, err)
	defer file.Close()
	b := make([]byte, 1)
	_, err = file.ReadAt(b, offset)
	must(t, err)
	_, err = file.WriteAt([]byte{b[0] ^ 1}, offset)
	must(t, err)
}

// inFolder runs a program that must succeed, and returns its output.
func inFolder(t *testing.T, dir string, command ...string) string {
	t.Helper()
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GIT_CONFIG_GLOBAL=/dev/null",
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@corp.test",
		"GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@corp.test")
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%q: %v\n%s", command, err, out)
	}
	return strings.TrimSpace(string(out))
}

// commitAll commits all that is in a folder, which it makes a repository if need be, and returns the commit.
func commitAll(t *testing.T, dir string) string {
	t.Helper()
	const script = "git init -q -b main 2>/dev/null && git add -A && git commit -qm change && git rev-parse HEAD"
	return inFolder(t, dir, "sh", "-c", script)
}
