package atomicfile

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
)

// existingFile returns the path of a file that holds "old", alone in its folder.
func existingFile(t *testing.T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte("old"), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// expectOnly checks a file's content and mode, and that no staged file is left beside it.
func expectOnly(t *testing.T, path, content string, mode fs.FileMode) {
	t.Helper()
	info, err := os.Stat(path)
	if err != nil {
		t.Fatal(err)
	}
	if got, _ := os.ReadFile(path); string(got) != content || info.Mode() != mode {
		t.Errorf("the file holds %q with mode %s, want %q with mode %s", got, info.Mode(), content, mode)
	}
	if entries, _ := os.ReadDir(filepath.Dir(path)); len(entries) != 1 {
		t.Errorf("the folder holds %v", entries)
	}
}

func TestWriteReplacesAFileWithAPrivateOne(t *testing.T) {
	path := existingFile(t)
	if err := Write(path, filepath.Dir(path), strings.NewReader("new")); err != nil {
		t.Fatal(err)
	}
	expectOnly(t, path, "new", 0o600)
}

func TestAWriteThatFailsLeavesTheOldFile(t *testing.T) {
	path := existingFile(t)
	cutShort := io.MultiReader(strings.NewReader("half"), iotest.ErrReader(io.ErrUnexpectedEOF))
	if err := Write(path, filepath.Dir(path), cutShort); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %v, want the reader's error", err)
	}
	expectOnly(t, path, "old", 0o600)
}

func TestCreateNeverReplaces(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	if err := Create(path, filepath.Dir(path), strings.NewReader("first")); err != nil {
		t.Fatal(err)
	}
	if err := Create(path, filepath.Dir(path), strings.NewReader("second")); !errors.Is(err, fs.ErrExist) {
		t.Errorf("got %v, want fs.ErrExist", err)
	}
	expectOnly(t, path, "first", 0o600)
}

func TestReplaceKeepsTheMode(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	if err := Replace(path, strings.NewReader("first")); err != nil {
		t.Fatal(err)
	}
	expectOnly(t, path, "first", 0o644)
	if err := os.Chmod(path, 0o640); err != nil {
		t.Fatal(err)
	}
	if err := Replace(path, strings.NewReader("second")); err != nil {
		t.Fatal(err)
	}
	expectOnly(t, path, "second", 0o640)
}
