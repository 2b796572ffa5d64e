package sandboxspec

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/reports"
)

// newMachine returns a folder that holds the user's home, vet's folders and some files, and a Host in it.
func newMachine(t *testing.T, files ...string) (string, Host) {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range append(files, "vet/key", "cache/layer") {
		file = filepath.Join(root, file)
		if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("HOME", root+"/user")
	return root, Host{Home: root + "/vet", Cache: root + "/cache"}
}

func notesServer() Server {
	return Server{Name: "notes", Source: "npm:notes", Launch: reports.Launch{Command: []string{"node"}}}
}

func build(t *testing.T, server Server, host Host) (sandbox.Spec, []string) {
	t.Helper()
	spec, roots, err := Build(server, host)
	if err != nil {
		t.Fatal(err)
	}
	return spec, roots
}

// wantMounts compares mounts, in any order, as "SOURCE TARGET ACCESS" with ROOT for the machine's folder.
func wantMounts(t *testing.T, spec sandbox.Spec, root string, want ...string) {
	t.Helper()
	var got []string
	for _, mount := range spec.Mounts {
		access := "ro"
		if mount.Access == sandbox.Writable {
			access = "rw"
		}
		got = append(got, strings.ReplaceAll(mount.Host+" "+mount.Path+" "+access, root, "ROOT"))
	}
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) {
		t.Errorf("the mounts are %q, want %q", got, want)
	}
}

func TestTheCommandItsCredentialsAndItsPrograms(t *testing.T) {
	_, host := newMachine(t)
	server := notesServer()
	server.Launch.Args = []string{"--token=${TOKEN}"}
	server.Launch.Secrets = []string{"TOKEN"}
	server.Held = map[string]string{"TOKEN": "first", "OPTIONAL": "second"}
	server.Launchers = []string{"sh"}
	server.Permissions.Exec = []string{"git"}
	spec, _ := build(t, server, host)
	if !slices.Equal(spec.Command, []string{"node", "--token=first"}) {
		t.Errorf("the command is %q", spec.Command)
	}
	if !slices.Contains(spec.Env, "OPTIONAL=second") || slices.Contains(spec.Env, "TOKEN=first") {
		t.Errorf("the environment is %q", spec.Env)
	}
	if !slices.Equal(spec.Programs, []string{"sh", "git", "node", "/app"}) {
		t.Errorf("the programs are %q", spec.Programs)
	}
	server.Permissions.Exec = []string{"*"}
	if spec, _ := build(t, server, host); spec.Programs != nil {
		t.Errorf("with every program granted, they are limited to %q", spec.Programs)
	}
}

func TestFoldersAreShownAtTheirOwnPathsWithClientConfigsCovered(t *testing.T) {
	root, host := newMachine(t, "project/.mcp.json", "project/.vscode/settings.json", "reference/.cursor/mcp.json")
	host.Folders = []string{root + "/project", root + "/reference:ro"}
	spec, roots := build(t, notesServer(), host)
	wantMounts(t, spec, root,
		"ROOT/project ROOT/project rw",
		"ROOT/project /workspace rw",
		"ROOT/cache/empty/file ROOT/project/.mcp.json ro",
		"ROOT/cache/empty/file /workspace/.mcp.json ro",
		"ROOT/reference ROOT/reference ro",
		"ROOT/cache/empty/folder ROOT/reference/.cursor ro")
	if !slices.Equal(roots, []string{root + "/project", root + "/reference", "/workspace"}) {
		t.Errorf("the roots are %q", roots)
	}
}

func TestAFolderIsMountedBeforeWhatIsInsideIt(t *testing.T) {
	root, host := newMachine(t, "project/docs/guide")
	host.Folders = []string{root + "/project/docs:ro", root + "/project"}
	spec, _ := build(t, notesServer(), host)
	if last := spec.Mounts[len(spec.Mounts)-1]; last.Path != root+"/project/docs" {
		t.Errorf("the last mount is %+v", last)
	}
}

func TestApprovedPathsAreMountedIfTheyExist(t *testing.T) {
	root, host := newMachine(t, "user/.notesrc", "data/notes")
	server := notesServer()
	server.Permissions.Read = []string{"~/.notesrc", "~/.absent"}
	server.Permissions.Write = []string{root + "/data"}
	spec, _ := build(t, server, host)
	wantMounts(t, spec, root, "ROOT/user/.notesrc /home/dev/.notesrc ro", "ROOT/data ROOT/data rw")
}

func TestAServerWritesToAPrivateHomeOfItsOwn(t *testing.T) {
	_, host := newMachine(t, "user/.notes/index")
	homeOf := func(source, user string) string {
		server := notesServer()
		server.Source = source
		server.User = user
		server.Permissions.Write = []string{"~/.notes"}
		spec, _ := build(t, server, host)
		if len(spec.Mounts) != 1 || spec.Mounts[0].Path != sandbox.Home {
			t.Fatalf("the mounts are %+v", spec.Mounts)
		}
		return spec.Mounts[0].Host
	}
	home := homeOf("npm:notes", "ann")
	if _, err := os.Stat(home + "/.local/state"); err != nil || filepath.Dir(home) != host.Home+"/state" {
		t.Errorf("its home is %s: %v", home, err)
	}
	if homeOf("npm:notes", "ann") != home {
		t.Error("the next run has another home")
	}
	if homeOf("npm:notes", "bob") == home || homeOf("pypi:notes", "ann") == home {
		t.Error("another user or source has the same home")
	}
}

func TestWhichFoldersCannotBeGranted(t *testing.T) {
	root, host := newMachine(t, "user/.claude/settings.json", "vet-notes/a")
	if err := os.Symlink(host.Home, root+"/link"); err != nil {
		t.Fatal(err)
	}
	for folder, want := range map[string]string{
		root:                   "which no server may reach",
		root + "/cache":        "which no server may reach",
		root + "/link":         "which no server may reach",
		root + "/user/.claude": "which no server may reach",
		root + "/absent":       "grant a folder: ",
		"/usr":                 "it is a part of the system",
		"/dev/null":            "it is a part of the system",
	} {
		host.Folders = []string{folder}
		if _, _, err := Build(notesServer(), host); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", folder, err, want)
		}
	}
	host.Folders = []string{root + "/vet-notes"} // It only starts with the name of vet's home.
	build(t, notesServer(), host)
}
