package catalogue

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// checkHome refuses a state folder inside the catalogue, which would be committed with its private key.
func (p Plan) checkHome() error {
	if p.ServiceIsThere {
		return nil
	}
	if strings.ContainsAny(p.Home, unquotable) {
		return fmt.Errorf("the jobs cannot be given the state folder %s\n"+
			"  next: set VET_HOME to a path with no quote, backslash or $", p.Home)
	}
	folder, err := realPath(p.Folder)
	if err != nil {
		return err
	}
	keys, err := realPath(p.keyFolder())
	if err != nil {
		return err
	}
	relative, err := filepath.Rel(folder, keys)
	if err != nil {
		return err
	}
	if filepath.IsLocal(relative) {
		return fmt.Errorf("the private key would be in %s, inside the repository\n"+
			"  next: give the repository a folder of its own, or set VET_HOME to one outside it", keys)
	}
	return nil
}

func (p Plan) keyFolder() string { return filepath.Join(p.Home, "keys") }

// realPath returns a path with its links followed, as far as it exists.
func realPath(path string) (string, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	resolved, err := filepath.EvalSymlinks(absolute)
	if !errors.Is(err, fs.ErrNotExist) {
		return resolved, err
	}
	parent, err := realPath(filepath.Dir(absolute))
	if err != nil {
		return "", err
	}
	return filepath.Join(parent, filepath.Base(absolute)), nil
}

// HideKeysFromGit makes git ignore the key's folder, which may lie in another repository, such as a home folder's.
func (p Plan) HideKeysFromGit() error {
	if err := os.MkdirAll(p.keyFolder(), 0o700); err != nil {
		return err
	}
	ignoreAll := file{path: ".gitignore", content: []byte("*\n")}
	_, err := writeAll(p.keyFolder(), []file{ignoreAll})
	return err
}
