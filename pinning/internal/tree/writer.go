package tree

import (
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

var errTooLarge = fmt.Errorf("it expands to more than %d GiB", MaxBytes>>30)

// Writer makes a tree, with modes reduced to whether a file is executable.
// Nothing that it is asked to write can land outside the tree.
type Writer struct {
	root    *os.Root
	folders map[string]bool // those that have been made
	files   int
	bytes   int64
}

// NewWriter writes into dir, which must exist.
func NewWriter(dir string) (*Writer, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	return &Writer{root: root, folders: map[string]bool{".": true}}, nil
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

// prepare checks a new name, counts it against MaxFiles, and makes its parent folders.
func (w *Writer) prepare(name string) error {
	if !filepath.IsLocal(name) {
		return fmt.Errorf("%q lies outside the folder", name)
	}
	w.files++
	if w.files > MaxFiles {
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
		return errTooLarge
	}
	w.bytes += size
	file, err := w.create(name)
	if err != nil {
		return err
	}
	if _, err := io.CopyN(file, content, size); err != nil {
		_ = file.Close()
		return fmt.Errorf("%s: %w", name, err)
	}
	return errors.Join(file.Chmod(plainMode(mode)), file.Close())
}

// create opens a new file. What had the name before is removed, since in an archive the last entry wins. It is
// never written through, since it may be a link.
func (w *Writer) create(name string) (*os.File, error) {
	const flags = os.O_WRONLY | os.O_CREATE | os.O_EXCL
	file, err := w.root.OpenFile(name, flags, 0o644)
	if errors.Is(err, fs.ErrExist) && w.root.Remove(name) == nil {
		return w.root.OpenFile(name, flags, 0o644)
	}
	return file, err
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

// hardLinks gives files further names; links maps each new name to the file. A link to nothing is left out.
func (w *Writer) hardLinks(links map[string]string) error {
	for name, target := range links {
		if err := w.root.Link(target, name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%s is a link to %s: %w", name, target, err)
		}
	}
	return nil
}

// plainMode reduces a file's mode to whether its owner may execute it.
func plainMode(mode fs.FileMode) fs.FileMode {
	if mode&0o100 != 0 {
		return 0o755
	}
	return 0o644
}
