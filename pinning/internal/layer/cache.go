package layer

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"vet.invalid/vet/internal/files/filestamp"
	"vet.invalid/vet/internal/files/workdir"
	"vet.invalid/vet/pinning/internal/tree"
)

// archiveName is the name of a kept layer's archive, beside its unpacked files.
const archiveName = "layer.tar"

// Cache keeps unpacked images and layers by their digests.
type Cache struct {
	dir   string
	holds *workdir.Holds
}

// CacheIn returns the part of vet's cache that holds layers. What it gives out lasts until holds is released.
func CacheIn(dir string, holds *workdir.Holds) Cache {
	return Cache{dir: filepath.Join(dir, "unpacked"), holds: holds}
}

// Kept is a layer in the cache. Other processes use its files too, so nothing may change them.
type Kept struct {
	File
	Root string // where it is unpacked
}

// Keep packs dir under prefix, as Pack does, into the cache.
func (c Cache) Keep(dir, prefix string) (Kept, error) {
	staging, err := workdir.New(c.dir)
	if err != nil {
		return Kept{}, err
	}
	defer staging.Close()
	staged, err := staging.Sub("root")
	if err != nil {
		return Kept{}, err
	}
	file, err := Pack(dir, prefix, staged+".tar", staged)
	if err != nil {
		return Kept{}, err
	}
	moveIn := func(root string) error { return os.Rename(filepath.Join(staged, prefix), filepath.Join(root, prefix)) }
	root, err := c.Folder(file.Hash, moveIn)
	if err != nil {
		return Kept{}, err
	}
	file.Path = filepath.Join(c.dir, file.Hash.Hex, archiveName)
	return Kept{File: file, Root: root}, os.Rename(staged+".tar", file.Path)
}

// Find returns a layer that was kept. It fails unless the archive still has that digest.
func (c Cache) Find(digest v1.Hash) (Kept, error) {
	parent := filepath.Join(c.dir, digest.Hex)
	if !c.holds.Hold(parent) {
		return Kept{}, fs.ErrNotExist
	}
	file := File{Path: filepath.Join(parent, archiveName)}
	archive, err := file.Compressed()
	if err != nil {
		return Kept{}, err
	}
	defer archive.Close()
	file.Hash, file.Bytes, err = v1.SHA256(archive)
	if err != nil {
		return Kept{}, err
	}
	if file.Hash != digest {
		return Kept{}, fmt.Errorf("%s has been changed", file.Path)
	}
	root, err := c.Unpack(file)
	return Kept{File: file, Root: root}, err
}

// Unpack returns the folder in which a layer that vet packed is unpacked.
func (c Cache) Unpack(layer v1.Layer) (string, error) {
	digest, err := layer.Digest()
	if err != nil {
		return "", err
	}
	root, err := c.Folder(digest, func(dir string) error { return untar(layer, dir) })
	if err != nil {
		return "", fmt.Errorf("unpack the layer %s: %w", digest, err)
	}
	return root, nil
}

func untar(layer v1.Layer, dir string) error {
	content, err := layer.Compressed() // that is the blob as stored, and vet stores its own layers uncompressed
	if err != nil {
		return err
	}
	defer content.Close()
	return tree.Untar(content, dir)
}

// Folder returns the folder for a digest. If that is missing or has been touched, fill makes it again.
func (c Cache) Folder(digest v1.Hash, fill func(dir string) error) (string, error) {
	parent := filepath.Join(c.dir, digest.Hex)
	root := filepath.Join(parent, "root")
	stamp := filestamp.File(filepath.Join(parent, "stamp"))
	if c.holds.Hold(parent) && stamp.Holds(root) {
		return root, nil
	}
	lockFolder := filepath.Join(parent, "lock")
	if err := os.MkdirAll(lockFolder, 0o755); err != nil {
		return "", err
	}
	c.holds.Hold(parent)
	unlock, err := workdir.Lock(lockFolder, true)
	if err != nil {
		return "", err
	}
	defer unlock()
	if stamp.Holds(root) { // another process unpacked it while this one waited
		return root, nil
	}
	if err := os.Remove(string(stamp)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	if err := makeEmptyFolder(root); err != nil {
		return "", err
	}
	if err := fill(root); err != nil {
		return "", err
	}
	return root, stamp.Write(root)
}

func makeEmptyFolder(path string) error {
	if err := os.RemoveAll(path); err != nil {
		return err
	}
	if err := os.Mkdir(path, 0o755); err != nil {
		return err
	}
	return os.Chmod(path, 0o755) // whatever the umask
}
