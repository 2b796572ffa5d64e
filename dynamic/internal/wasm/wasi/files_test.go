package wasi

import (
	"slices"
	"testing"

	wasmsys "github.com/tetratelabs/wazero/experimental/sys"

	"vet.invalid/vet/dynamic/internal/box"
	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/sandbox"
)

// newTestFiles returns a file system with /tmp as scratch space, and the host's folder "data" read-only at /data and
// at /tmp/outer/data. It also returns the host folder that holds all of that, and a file "private" beside it.
func newTestFiles(t *testing.T) (*fileSystem, string) {
	t.Helper()
	host := t.TempDir()
	err := box.WriteFiles(host, map[string]string{
		"/private":              "private",
		"/data/file":            "data",
		"/root/etc/hosts":       "hosts",
		"/root/tmp/decoy":       "decoy",
		"/root/tmp/outer/other": "",
	})
	if err != nil {
		t.Fatal(err)
	}
	f, err := newFileSystem(sandbox.Spec{
		Command: []string{"/module"},
		Layers:  []string{host + "/root"},
		Scratch: []string{"/tmp"},
		Mounts: []sandbox.Mount{
			{Host: host + "/data", Path: "/data"},
			{Host: host + "/data", Path: "/tmp/outer/data"},
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	return f, host
}

// contentOf returns what a module reads under a name, or the error.
func contentOf(f *fileSystem, name string, flag wasmsys.Oflag) string {
	opened, errno := f.OpenFile(name, flag, 0o600)
	if errno != 0 {
		return errno.Error()
	}
	defer func() { _ = opened.Close() }()
	content := make([]byte, 100)
	n, _ := opened.Read(content)
	return string(content[:n])
}

func TestLinksLeadOnlyWithinTheModulesTree(t *testing.T) {
	f, host := newTestFiles(t)
	notFound := wasmsys.ENOENT.Error()
	for target, want := range map[string]string{
		"/data/file":            "data",
		"../data/file":          "data",
		"../../../../etc/hosts": "hosts",
		"../../private":         notFound,
		"/data/../private":      notFound,
		host + "/private":       notFound,
		"link":                  notFound, // which is itself
	} {
		if errno := f.Symlink(target, "tmp/link"); errno != 0 {
			t.Fatal(errno)
		}
		if got := contentOf(f, "tmp/link", wasmsys.O_RDONLY); got != want {
			t.Errorf("a link to %s gave %q, want %q", target, got, want)
		}
		if got := contentOf(f, "tmp/link", wasmsys.O_NOFOLLOW); got != wasmsys.ELOOP.Error() {
			t.Errorf("a link to %s, not followed, gave %q", target, got)
		}
		if errno := f.Unlink("tmp/link"); errno != 0 {
			t.Fatal(errno)
		}
	}
}

func TestOnlyScratchSpaceCanBeChanged(t *testing.T) {
	f, _ := newTestFiles(t)
	_, truncated := f.OpenFile("data/file", wasmsys.O_TRUNC, 0)
	for _, c := range []struct {
		name      string
		got, want wasmsys.Errno
	}{
		{"making a scratch folder", f.Mkdir("tmp/new", 0o755), 0},
		{"renaming that", f.Rename("tmp/new", "tmp/newer"), 0},
		{"unlinking a folder", f.Unlink("tmp/newer"), wasmsys.EISDIR},
		{"removing a file as a folder", f.Rmdir("tmp/decoy"), wasmsys.ENOTDIR},
		{"making a folder in the root", f.Mkdir("new", 0o755), wasmsys.EROFS},
		{"making one that is there", f.Mkdir("etc", 0o755), wasmsys.EEXIST},
		{"truncating a mounted file", truncated, wasmsys.EROFS},
		{"deleting one", f.Unlink("tmp/outer/data/file"), wasmsys.EROFS},
		{"linking a read-only file into scratch space", f.Link("etc/hosts", "tmp/hosts"), wasmsys.EPERM},
		{"moving the folder above a mount", f.Rename("tmp/outer", "tmp/moved"), wasmsys.EPERM},
	} {
		if c.got != c.want {
			t.Errorf("%s: got %v, want %v", c.name, c.got, c.want)
		}
	}
}

func TestADecoyIsKnownUnderAnotherName(t *testing.T) {
	f, _ := newTestFiles(t)
	log := trace.NewLog()
	f.startRecording([]string{"/tmp/decoy"}, log)
	_ = f.Rename("tmp/decoy", "tmp/renamed")
	contentOf(f, "tmp/outer/other", wasmsys.O_RDONLY)
	contentOf(f, "tmp/renamed", wasmsys.O_RDONLY)
	events, _ := log.Events()
	var got []string
	for _, event := range events {
		got = append(got, string(event.Kind)+" "+event.Path)
	}
	want := []string{"rename /tmp/renamed", "read /tmp/outer/other", "read /tmp/renamed", "witness /tmp/decoy"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAnOpenFileWithNoNameCountsAsScratchSpace(t *testing.T) {
	f, _ := newTestFiles(t)
	opened, errno := f.OpenFile("tmp/new", wasmsys.O_WRONLY|wasmsys.O_CREAT, 0o600)
	if errno != 0 {
		t.Fatal(errno)
	}
	defer func() { _ = opened.Close() }()
	if errno := f.Unlink("tmp/new"); errno != 0 {
		t.Fatal(errno)
	}
	before := f.scratchBytes()
	_, _ = opened.Write(make([]byte, 1000))
	if grown := f.scratchBytes() - before; grown != 1000 {
		t.Errorf("scratch space grew by %d bytes, want 1000", grown)
	}
}
