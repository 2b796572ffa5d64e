package box

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"vet.invalid/vet/internal/sandbox"
)

func TestOnlyVetsOwnWritableFoldersCountAsDisk(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(file, make([]byte, 100), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		mount sandbox.Mount
		want  int64
	}{
		{sandbox.Mount{Host: file, Access: sandbox.Writable}, 612},
		{sandbox.Mount{Host: file, Access: sandbox.Writable, Granted: true}, 0},
		{sandbox.Mount{Host: file, Access: sandbox.ReadOnly}, 0},
		{sandbox.Mount{Host: file + "-gone", Access: sandbox.Writable}, 0},
		{sandbox.Mount{Host: file + strings.Repeat("x", 5000), Access: sandbox.Writable}, unmeasurable},
	} {
		if got := DiskBytes([]sandbox.Mount{c.mount}); got != c.want {
			t.Errorf("%.100v: got %d, want %d", c.mount, got, c.want)
		}
	}
}

func TestWrittenFilesAreReadableWhateverTheUmask(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o077))
	under := t.TempDir() + "/top"
	if err := WriteFiles(under, map[string]string{"/etc/ssl/ca": "x"}); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]fs.FileMode{"": 0o755, "/etc": 0o755, "/etc/ssl": 0o755, "/etc/ssl/ca": 0o644} {
		info, err := os.Stat(under + path)
		if err != nil {
			t.Fatal(err)
		}
		if got := info.Mode().Perm(); got != want {
			t.Errorf("%q has the mode %v, want %v", path, got, want)
		}
	}
}

func TestATreeIsNotLeftThroughALink(t *testing.T) {
	outside := t.TempDir()
	if err := WriteFiles(outside, map[string]string{"/file": "outside"}); err != nil {
		t.Fatal(err)
	}
	root, err := os.OpenRoot(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer root.Close()
	tree := Tree{Root: root}
	if err := tree.PlantLink("/home/dev/link", outside); err != nil {
		t.Fatal(err)
	}
	if got := tree.ReadFile("/home/dev/link/file"); got != nil {
		t.Errorf("it read %q through the link", got)
	}
	if tree.Plant("/home/dev/link/file", nil) == nil {
		t.Error("it planted a file through the link")
	}
	if err := tree.Plant("/home/dev/link", []byte("decoy")); err != nil {
		t.Fatal(err)
	}
	if got := tree.ReadFile("/home/dev/link"); string(got) != "decoy" {
		t.Errorf("the file in the link's place holds %q", got)
	}
}

func TestMapsSpareID(t *testing.T) {
	for uidMap, want := range map[string]bool{
		"         0          0 4294967295\n": true,
		"0 1000 1\n1 100000 65533\n":         true,
		"0 100000 65533\n":                   false,
		"65534 65533 1\n":                    false,
		"":                                   false,
	} {
		if got := mapsSpareID(uidMap); got != want {
			t.Errorf("%q: got %v", uidMap, got)
		}
	}
}

func TestMayStart(t *testing.T) {
	programs := []string{"git", "/app/bin"}
	for _, c := range []struct {
		programs []string
		file     string
		want     bool
	}{
		{nil, "/bin/sh", true},
		{[]string{}, "/bin/sh", false},
		{programs, "/usr/bin/git", true},
		{programs, "/usr/bin/gitk", false},
		{programs, "/app/bin/tool", true},
		{programs, "/app/binary/tool", false},
		{programs, "/proc/self/exe", true},
	} {
		if got := MayStart(c.programs, c.file); got != c.want {
			t.Errorf("%q under %q: got %v", c.file, c.programs, got)
		}
	}
}
