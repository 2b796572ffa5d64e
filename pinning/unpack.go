package pinning

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"vet.invalid/vet/internal/files/filestamp"
	"vet.invalid/vet/internal/files/workdir"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/pinning/internal/fetch"
	"vet.invalid/vet/pinning/internal/tree"
)

// Unpack readies a stored image to be run again as the program that it was pinned as.
// Its files are kept under cache, and unpacked afresh if anything has touched them.
func Unpack(image v1.Image, program sandbox.Program, cache string, holds *workdir.Holds) (sandbox.Program, error) {
	program.Image = image
	folders := unpackCache{dir: filepath.Join(cache, "unpacked"), holds: holds}
	if program.WholeImage {
		return folders.unpackWholeImage(program)
	}
	return folders.unpackEachLayer(program)
}

// unpackCache keeps unpacked images and layers by their digests.
type unpackCache struct {
	dir   string
	holds *workdir.Holds
}

// unpackWholeImage readies an image that someone else built, as one file system.
func (c unpackCache) unpackWholeImage(program sandbox.Program) (sandbox.Program, error) {
	digest, err := program.Image.Digest()
	if err != nil {
		return program, err
	}
	root, err := c.folder(digest, func(dir string) error { return fetch.Flatten(program.Image, dir) })
	if err != nil {
		return program, err
	}
	program.Layers = []string{root}
	program.App = ownFolder(root, program.Dir)
	if program.App != "" {
		return program, nil
	}
	program.App = filepath.Join(filepath.Dir(root), "empty")
	return program, os.MkdirAll(program.App, 0o755)
}

// unpackEachLayer readies an image that vet built, whose top layer holds /app.
func (c unpackCache) unpackEachLayer(program sandbox.Program) (sandbox.Program, error) {
	layers, err := program.Image.Layers()
	if err != nil {
		return program, err
	}
	program.Layers = nil
	for _, layer := range layers {
		digest, err := layer.Digest()
		if err != nil {
			return program, err
		}
		root, err := c.folder(digest, func(dir string) error { return untarLayer(layer, dir) })
		if err != nil {
			return program, fmt.Errorf("unpack the layer %s: %w", digest, err)
		}
		program.Layers = append(program.Layers, root)
		program.App = filepath.Join(root, sandbox.App)
	}
	return program, nil
}

func untarLayer(layer v1.Layer, dir string) error {
	content, err := layer.Compressed() // that is the blob as stored, and vet stores its own layers uncompressed
	if err != nil {
		return err
	}
	defer content.Close()
	return tree.Untar(content, dir)
}

// folder returns the folder for a digest. If that is missing or has been touched, fill makes it again.
func (c unpackCache) folder(digest v1.Hash, fill func(dir string) error) (string, error) {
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
