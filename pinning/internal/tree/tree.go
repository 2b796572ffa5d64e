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

// What one tree may hold. Real servers reach 463 MB and some 60,000 files.
const (
	MaxBytes = 4 << 30
	MaxFiles = 500_000
)

// Writer makes a tree, with modes reduced to whether a file is executable.
// Nothing that it is asked to write can land outside the tree.
type Writer struct {
	root    *os.Root
	folders map[string]bool
	files   int
	bytes   int64
}

// NewWriter writes into dir, which must exist.
func NewWriter(dir string) (*Writer, error) {
	root, err := os.OpenRoot(dir)
	return &Writer{root: root, folders: map[string]bool{".": true}}, err
}

// Close releases the tree.
func (w *Writer) Close() { _ = w.root.Close() }

// Folder makes a folder and its parents.
func (w *Writer) Folder(name string) error {
	if w.folders[name] {
		return nil
	}
	if err := w.prepare(name); err != nil {
		return err
	}
	if err := w.root.Mkdir(name, 0o755); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	w.folders[name] = true
	return w.root.Chmod(name, 0o755) // whatever the umask
}

func (w *Writer) prepare(name string) error {
	if !filepath.IsLocal(name) {
		return fmt.Errorf("%q lies outside the folder", name)
	}
	if w.files++; w.files > MaxFiles {
		return fmt.Errorf("it has more than %d files", MaxFiles)
	}
	return w.Folder(path.Dir(name))
}

// File writes a file of a known size.
func (w *Writer) File(name string, mode fs.FileMode, size int64, content io.Reader) error {
	if err := w.prepare(name); err != nil {
		return err
	}
	if size < 0 || size > MaxBytes-w.bytes {
		return fmt.Errorf("it expands to more than %d GiB", MaxBytes>>30)
	}
	w.bytes += size
	file, err := w.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) && w.root.Remove(name) == nil { // in an archive the last entry wins
		file, err = w.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	}
	if err != nil {
		return err
	}
	if _, err = io.CopyN(file, content, size); err != nil {
		err = fmt.Errorf("%s: %w", name, err)
	}
	return errors.Join(err, file.Chmod(plainMode(mode)), file.Close())
}

// CopyFile copies a file of the host, following links.
func (w *Writer) CopyFile(name, from string) error {
	file, err := os.Open(from)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	return w.File(name, info.Mode(), info.Size(), file)
}

// Text writes a small file.
func (w *Writer) Text(name, content string) error {
	return w.File(name, 0o644, int64(len(content)), strings.NewReader(content))
}

// Link makes a symbolic link. CheckLinks tells whether it leads out of the tree.
func (w *Writer) Link(name, target string) error {
	if err := w.prepare(name); err != nil {
		return err
	}
	return w.root.Symlink(target, name)
}

func plainMode(mode fs.FileMode) fs.FileMode {
	if mode&0o100 != 0 {
		return 0o755
	}
	return 0o644
}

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
		source, target := filepath.Join(from, name), path.Join(prefix, name)
		switch skipped := skip(name, entry); {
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
		return fmt.Errorf("%s is a device, socket or pipe, which an image cannot hold", name)
	})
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
		target, err := root.Readlink(name)
		if err != nil {
			return err
		}
		_, err = root.Stat(name)
		danglesInside := errors.Is(err, fs.ErrNotExist) && filepath.IsLocal(path.Join(path.Dir(name), target))
		if err != nil && !danglesInside {
			return fmt.Errorf("%s is a link to %s, which leads out of the folder\n  next: replace the link with a copy, or remove it", name, target)
		}
		return nil
	})
}

// Listing describes a tree with one line for each file or link, which changes
// exactly when the tree's meaning does.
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
			fmt.Fprintf(&listing, "link %q %q\n", target, name)
			return err
		}
		sum, err := HashFile(file)
		fmt.Fprintf(&listing, "%o %s %q\n", plainMode(info.Mode()), sum, name)
		return err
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
	_, err = io.Copy(hash, file)
	return hex.EncodeToString(hash.Sum(nil)), err
}
