package filescan

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"vet.invalid/vet/internal/files/atomicfile"
)

// Unit is files that are read together: the server's own, a hook's, or one file of a dependency.
type Unit struct {
	Files []string // relative to the application's folder
	Deep  bool
}

// Entry is what was learnt from a Unit, for the cache. It carries no key:
// the host works that out from the files, so a scan can speak only of what it was shown.
type Entry struct {
	Unit
	Learnt json.RawMessage
}

// Key names a unit by its content, and by the version of what reads it.
func (u Unit) Key(files fs.FS, version string) (string, error) {
	sum := sha256.New()
	fmt.Fprintf(sum, "%q %t\n", version, u.Deep)
	for _, name := range u.Files {
		file, err := files.Open(name)
		if err != nil {
			return "", err
		}
		content := sha256.New()
		_, err = io.Copy(content, file)
		if err = errors.Join(err, file.Close()); err != nil {
			return "", err
		}
		// A lone file is the same wherever it lies, but its extension says how it is read.
		if len(u.Files) == 1 {
			name = path.Ext(name)
		}
		fmt.Fprintf(sum, "%q %x\n", name, content.Sum(nil))
	}
	return hex.EncodeToString(sum.Sum(nil)), nil
}

// Store writes entries about the files under app to the folder cache.
func Store(cache, app, version string, entries []Entry) error {
	root, err := os.OpenRoot(app)
	if err != nil {
		return err
	}
	defer root.Close()
	const largest = 4 << 20
	for _, entry := range entries {
		key, err := entry.Key(root.FS(), version)
		if err != nil || len(entry.Learnt) > largest {
			continue
		}
		// The sandbox's user is not the owner.
		file := filepath.Join(cache, key)
		if err := errors.Join(atomicfile.Write(file, cache, bytes.NewReader(entry.Learnt)), os.Chmod(file, 0o644)); err != nil {
			return err
		}
	}
	return nil
}
