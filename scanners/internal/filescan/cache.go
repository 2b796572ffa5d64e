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
	Deep  bool     // whether every rule applies, not only those about malware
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
		digest, err := digestOf(files, name)
		if err != nil {
			return "", err
		}
		// A lone file is the same wherever it lies, but its extension says how it is read.
		if len(u.Files) == 1 {
			name = path.Ext(name)
		}
		fmt.Fprintf(sum, "%q %x\n", name, digest)
	}
	return hex.EncodeToString(sum.Sum(nil)), nil
}

func digestOf(files fs.FS, name string) ([]byte, error) {
	file, err := files.Open(name)
	if err != nil {
		return nil, err
	}
	sum := sha256.New()
	_, err = io.Copy(sum, file)
	return sum.Sum(nil), errors.Join(err, file.Close())
}

const maxEntrySize = 4 << 20

// WriteCache writes entries about the files under app to the folder cache. It leaves out an entry that is too large, or
// that names a file which app does not hold.
func WriteCache(cache, app, version string, entries []Entry) error {
	root, err := os.OpenRoot(app)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, entry := range entries {
		key, err := entry.Key(root.FS(), version)
		if err != nil || len(entry.Learnt) > maxEntrySize {
			continue
		}
		file := filepath.Join(cache, key)
		if err := atomicfile.Write(file, cache, bytes.NewReader(entry.Learnt)); err != nil {
			return err
		}
		// The sandbox's user, who reads it, is not its owner.
		if err := os.Chmod(file, 0o644); err != nil {
			return err
		}
	}
	return nil
}
