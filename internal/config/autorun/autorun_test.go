package autorun

import (
	"os"
	"path/filepath"
	"testing"
)

func TestWhatIsRefused(t *testing.T) {
	guard := Guard{Folders: []Folder{Survey(t.TempDir(), "/work"), {Path: "/tree", Name: ".git/worktrees/a"}}}
	for _, c := range []struct {
		path   string
		change Change
		want   string
	}{
		{"/work/.mcp.json", Edit, ".mcp.json"},
		{"/work/.MCP.json", Edit, ".mcp.json"},
		{"/work/web/.cursor/mcp.json", Edit, ".cursor"},
		{"/work/.claude", MakeFolder, ".claude"},
		{"/work/.vscode", Graft, ".vscode"},
		{"/work/.envrc", Edit, ".envrc"},
		{"/work/.git", Edit, ".git"},
		{"/work/.git/config", Edit, ".git/config"},
		{"/work/.git/hooks/pre-commit", Edit, ".git/hooks"},
		{"/work/.git/modules/lib/config", Edit, ".git/modules/lib/config"},
		{"/work/.git/modules/lib", Graft, ".git"},
		{"/work/.git/refs/heads/.vscode/tasks.json", Edit, ".vscode"},
		{"/work/HEAD", Edit, ".git"},
		{"/work/vendor/lib/HEAD", Edit, ".git"},
		{"/tree/commondir", Edit, ".git/worktrees/a/commondir"},

		{"/work/.git/index.lock", Edit, ""},
		{"/work/.git/objects/ab", MakeFolder, ""},
		{"/work/.git/refs/heads/config", Edit, ""},
		{"/work/.git/logs/refs/heads/hooks/fix", Edit, ""},
		{"/work/src/hooks/config", Edit, ""},
		{"/work/.git/HEAD", Edit, ""},
		{"/work/layouts/head", MakeFolder, ""},
		{"/work/.gitignore", Edit, ""},
		{"/work/notes.envrc", Edit, ""},
		{"/workshop/.envrc", Edit, ""},
		{"/tree/HEAD", Edit, ""},
	} {
		if got := guard.Refuses(c.path, c.change); got != c.want {
			t.Errorf("%s: got %q, want %q", c.path, got, c.want)
		}
	}
}

func TestARightAllowsItsFileAndNoOther(t *testing.T) {
	guard := Guard{Folders: []Folder{{Path: "/work", Name: "work"}}, Allowed: []string{".vscode/tasks.json"}}
	if guard.Refuses("/work/.vscode/tasks.json", Edit)+guard.Refuses("/work/.vscode", MakeFolder) != "" {
		t.Error("the file, or its folder, cannot be made")
	}
	if guard.Refuses("/work/.vscode/tasks.json.1a2b.tmp", Edit) != "" {
		t.Error("the file cannot be saved by way of a draft")
	}
	if guard.Refuses("/work/.vscode/mcp.json", Edit) == "" || guard.Refuses("/work/.vscode", Graft) == "" {
		t.Error("more than the file can be changed")
	}
}

func TestWhatALinkOrASettingLeadsToIsGuardedToo(t *testing.T) {
	project, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	const config = "[core]\r\n\thooksPath = \"tools/hooks\"\r\n[include]\n\tpath = ../team.gitconfig\n"
	for _, err := range []error{
		os.MkdirAll(project+"/.git/hooks", 0o700),
		os.WriteFile(project+"/.git/config", []byte(config), 0o600),
		os.Symlink("../../scripts/check.sh", project+"/.git/hooks/pre-push"),
		os.Symlink("env/dev", project+"/.envrc"),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	guard := Guard{Folders: []Folder{Survey(project, "/work")}}
	for path, want := range map[string]string{
		"/work/tools/hooks/pre-commit": ".git/config",
		"/work/tools":                  ".git/config",
		"/work/team.gitconfig":         ".git/config",
		"/work/scripts/check.sh":       ".git/hooks/pre-push",
		"/work/env/dev":                ".envrc",
		"/work/tools/build.sh":         "",
		"/work/env/test":               "",
	} {
		if got := guard.Refuses(path, Edit); got != want {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
}

func TestARepositoryIsGuardedUnderAnyName(t *testing.T) {
	project, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for _, err := range []error{
		os.MkdirAll(project+"/.bare/objects", 0o700),
		os.WriteFile(project+"/.bare/HEAD", nil, 0o600),
		os.WriteFile(project+"/.git", []byte("gitdir: ./.bare\n"), 0o600),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	guard := Guard{Folders: []Folder{
		Survey(project, "/work"), Survey(project+"/.bare", "/bare"), Survey(project+"/.claude/hooks", "/hooks"),
	}}
	for path, want := range map[string]string{
		"/work/.bare/config":     ".git/config",
		"/work/.bare":            ".git",
		"/bare/hooks/pre-commit": ".git/hooks",
		"/hooks/on-start.sh":     ".claude",
		"/work/.bare/HEAD":       "",
		"/bare/HEAD":             "",
	} {
		if got := guard.Refuses(path, Edit); got != want {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
}
