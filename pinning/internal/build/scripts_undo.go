package build

import (
	"fmt"
	"io/fs"
	"os"
	"path"

	"vet.invalid/vet/pinning/internal/tree"
)

// backUp copies a package's own files to a new folder, which it returns.
func (b builder) backUp(dir string) (string, error) {
	from, err := b.App.hostFolder(dir)
	if err != nil {
		return "", err
	}
	backup, err := b.Work.Sub("backup")
	if err != nil {
		return "", err
	}
	w, err := tree.NewWriter(backup)
	if err != nil {
		return "", err
	}
	defer w.Close()
	isDependencies := func(name string, _ fs.DirEntry) bool { return name == "node_modules" }
	return backup, tree.Copy(w, "", from, isDependencies)
}

// restore undoes whatever has happened to a package's own files since backUp.
func (a App) restore(dir, backup string) error {
	to, err := a.hostFolder(dir)
	if err != nil {
		return err
	}
	entries, err := os.ReadDir(to)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if entry.Name() == "node_modules" {
			continue
		}
		if err := a.RemoveAll(path.Join(dir, entry.Name())); err != nil {
			return err
		}
	}
	return tree.CopyAll(backup, to)
}

// hostFolder returns the host's path of a folder in App. It fails if a script has made that lead out of App.
func (a App) hostFolder(dir string) (string, error) {
	inside, err := a.OpenRoot(dir)
	if err != nil {
		return "", fmt.Errorf("an install script has moved %s: %w", dir, err)
	}
	return path.Join(a.Name(), dir), inside.Close()
}
