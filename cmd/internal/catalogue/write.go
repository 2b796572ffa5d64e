package catalogue

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"vet.invalid/vet/internal/files/textfile"
)

// Outcome says what became of each file, by its path in the repository.
type Outcome struct {
	Written []string `json:"written"`
	Same    []string `json:"same"` // it was there, just as it would have been written
	Kept    []string `json:"kept"` // something else was there
}

// Write makes the files that are missing, and changes none that is there.
// keys are the public keys that developers are to trust, each in PEM.
func (p Plan) Write(keys []string) (Outcome, error) {
	files, err := p.files(keys)
	if err != nil {
		return Outcome{}, err
	}
	slices.SortFunc(files, func(a, b file) int { return strings.Compare(a.path, b.path) })
	outcome, err := writeAll(p.Folder, files)
	if err != nil {
		return outcome, fmt.Errorf("lay out %s: %w\n  next: mend that and run it again; it goes on from here",
			p.Folder, err)
	}
	return outcome, nil
}

// writeAll writes through an os.Root, so that no link in the folder can lead a file out of it.
func writeAll(folder string, files []file) (Outcome, error) {
	outcome := Outcome{Written: []string{}, Same: []string{}, Kept: []string{}}
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return outcome, err
	}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return outcome, err
	}
	defer root.Close()
	for _, f := range files {
		if err := root.MkdirAll(path.Dir(f.path), 0o755); err != nil {
			return outcome, err
		}
		err := f.create(root)
		switch {
		case err == nil:
			outcome.Written = append(outcome.Written, f.path)
		case !errors.Is(err, fs.ErrExist):
			return outcome, err
		case f.isIn(root):
			outcome.Same = append(outcome.Same, f.path)
		default:
			outcome.Kept = append(outcome.Kept, f.path)
		}
	}
	return outcome, nil
}

// create fails rather than replace a file.
func (f file) create(root *os.Root) error {
	mode := fs.FileMode(0o644)
	if f.isProgram {
		mode = 0o755
	}
	created, err := root.OpenFile(f.path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, writeErr := created.Write(f.content)
	if err := errors.Join(writeErr, created.Close()); err != nil {
		// Half a file would be kept by the next run.
		return errors.Join(err, root.Remove(f.path))
	}
	return nil
}

// isIn reports whether the folder has the file already, whatever its line ends.
func (f file) isIn(root *os.Root) bool {
	present, err := textfile.ReadIn(root, f.path)
	return err == nil && bytes.Equal(bytes.ReplaceAll(present, []byte("\r\n"), []byte("\n")), f.content)
}
