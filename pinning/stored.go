package pinning

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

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
	if program.Image = image; program.WholeImage {
		digest, err := image.Digest()
		if err != nil {
			return program, err
		}
		root, err := unpacked(cache, holds, digest, func(dir string) error { return fetch.Flatten(image, dir) })
		program.Layers, program.App = []string{root}, ownFolder(root, program.Dir)
		if program.App == "" {
			program.App = filepath.Join(filepath.Dir(root), "empty")
			err = cmp.Or(err, os.MkdirAll(program.App, 0o755))
		}
		return program, err
	}
	layers, err := image.Layers()
	if err != nil {
		return program, err
	}
	program.Layers = nil
	for _, layer := range layers {
		digest, err := layer.Digest()
		if err != nil {
			return program, err
		}
		root, err := unpacked(cache, holds, digest, func(dir string) error {
			content, err := layer.Compressed() // vet stores its own layers uncompressed
			if err != nil {
				return err
			}
			defer content.Close()
			return tree.Untar(content, dir)
		})
		if err != nil {
			return program, fmt.Errorf("unpack the layer %s: %w", digest, err)
		}
		program.Layers, program.App = append(program.Layers, root), filepath.Join(root, sandbox.App)
	}
	return program, nil
}

// ownFolder returns the host folder of an image's working folder, where images keep the server's own code.
func ownFolder(root, dir string) string {
	if own, err := filepath.EvalSymlinks(filepath.Join(root, dir)); err == nil && strings.HasPrefix(own, root+"/") {
		return own
	}
	return ""
}

func unpacked(cache string, holds *workdir.Holds, digest v1.Hash, fill func(dir string) error) (string, error) {
	parent := filepath.Join(cache, "unpacked", digest.Hex)
	root, stamp := filepath.Join(parent, "root"), filestamp.File(filepath.Join(parent, "stamp"))
	if holds.Hold(parent) && stamp.Holds(root) {
		return root, nil
	}
	if err := os.MkdirAll(parent+"/lock", 0o755); err != nil {
		return "", err
	}
	holds.Hold(parent)
	unlock, err := workdir.Lock(parent+"/lock", true)
	if err != nil {
		return "", err
	}
	defer unlock()
	if stamp.Holds(root) {
		return root, nil
	}
	if err := os.Remove(string(stamp)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	if err := errors.Join(os.RemoveAll(root), os.Mkdir(root, 0o755), os.Chmod(root, 0o755), fill(root)); err != nil {
		return "", err
	}
	return root, stamp.Write(root)
}
