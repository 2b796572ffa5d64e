// Package pintest holds what the tests of the pinning packages share: small trees of files, and a few checks.
package pintest

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Files maps each name in a tree to its content. The content "-> TARGET" stands for a symbolic link.
type Files map[string]string

const linkPrefix = "-> "

// Folder returns a temporary folder that holds files. Its path has no link in it.
func Folder(t *testing.T, files Files) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	Write(t, dir, files)
	return dir
}

// Write adds files to a folder.
func Write(t *testing.T, dir string, files Files) {
	t.Helper()
	for name, content := range files {
		if err := write(filepath.Join(dir, name), content); err != nil {
			t.Fatal(err)
		}
	}
}

func write(path, content string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	if target, isLink := strings.CutPrefix(content, linkPrefix); isLink {
		return os.Symlink(target, path)
	}
	return os.WriteFile(path, []byte(content), 0o644)
}

// Read returns the files and links below a folder.
func Read(t *testing.T, dir string) Files {
	t.Helper()
	files := Files{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		files[name], err = read(filepath.Join(dir, name), entry)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func read(path string, entry fs.DirEntry) (string, error) {
	if entry.Type() == fs.ModeSymlink {
		target, err := os.Readlink(path)
		return linkPrefix + target, err
	}
	content, err := os.ReadFile(path)
	return string(content), err
}
