// Package tree copies, hashes and unpacks trees of files that a stranger made.
package tree

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// walk visits everything below dir in a fixed order, by slash-separated relative name.
func walk(dir string, visit func(name string, entry fs.DirEntry) error) error {
	return filepath.WalkDir(dir, func(file string, entry fs.DirEntry, err error) error {
		if err != nil || file == dir {
			return err
		}
		name, err := filepath.Rel(dir, file)
		if err != nil {
			return err
		}
		return visit(name, entry)
	})
}

// Copy copies the tree at from into w under prefix, without what skip picks out.
func Copy(w *Writer, prefix, from string, skip func(name string, entry fs.DirEntry) bool) error {
	return walk(from, func(name string, entry fs.DirEntry) error {
		source := filepath.Join(from, name)
		target := path.Join(prefix, name)
		skipped := skip(name, entry)
		switch {
		case skipped && entry.IsDir():
			return fs.SkipDir
		case skipped:
			return nil
		case entry.IsDir():
			return w.Folder(target)
		case entry.Type().IsRegular():
			return w.CopyFile(target, source)
		case entry.Type() == fs.ModeSymlink:
			destination, err := os.Readlink(source)
			if err != nil {
				return err
			}
			return w.Link(target, destination)
		}
		return specialFileError(name)
	})
}

// CopyAll copies the whole tree at from into the folder to, which must exist.
func CopyAll(from, to string) error {
	w, err := NewWriter(to)
	if err != nil {
		return err
	}
	defer w.Close()
	return Copy(w, "", from, func(string, fs.DirEntry) bool { return false })
}

func specialFileError(name string) error {
	return fmt.Errorf("%s is a device, socket or pipe, which an image cannot hold", name)
}

// CheckLinks fails if a link in dir leads out of it, by itself or through others.
func CheckLinks(dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return walk(dir, func(name string, entry fs.DirEntry) error {
		if entry.Type() != fs.ModeSymlink {
			return nil
		}
		return CheckLink(root, name)
	})
}

// CheckLink fails if name is a link that leads out of root.
func CheckLink(root *os.Root, name string) error {
	info, err := root.Lstat(name)
	if err != nil || info.Mode().Type() != fs.ModeSymlink {
		return err
	}
	target, err := root.Readlink(name)
	if err != nil {
		return err
	}
	_, err = root.Stat(name)
	danglesInside := errors.Is(err, fs.ErrNotExist) && filepath.IsLocal(path.Join(path.Dir(name), target))
	if err != nil && !danglesInside {
		return fmt.Errorf("%s is a link to %s, which leads out of the folder\n"+
			"  next: replace the link with a copy, or remove it", name, target)
	}
	return nil
}

// Listing describes a tree with one line for each file or link. It changes exactly when a name, a content, a
// link's target or an executable bit does. The source digest is taken of it, so its form is fixed.
func Listing(dir string) (string, error) {
	var listing strings.Builder
	err := walk(dir, func(name string, entry fs.DirEntry) error {
		file := filepath.Join(dir, name)
		info, err := entry.Info()
		if err != nil || entry.IsDir() {
			return err
		}
		if entry.Type() == fs.ModeSymlink {
			target, err := os.Readlink(file)
			if err != nil {
				return err
			}
			fmt.Fprintf(&listing, "link %q %q\n", target, name)
			return nil
		}
		sum, err := HashFile(file)
		if err != nil {
			return err
		}
		fmt.Fprintf(&listing, "%o %s %q\n", plainMode(info.Mode()), sum, name)
		return nil
	})
	return listing.String(), err
}

// HashFile returns a file's SHA-256 in hex.
func HashFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return "", err
	}
	return hex.EncodeToString(hash.Sum(nil)), nil
}
