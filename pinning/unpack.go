package pinning

import (
	"os"
	"path/filepath"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"vet.invalid/vet/internal/files/workdir"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/pinning/internal/fetch"
	"vet.invalid/vet/pinning/internal/layer"
)

// Unpack readies a stored image to be run again as the program that it was pinned as.
// Its files are kept under cache, and unpacked afresh if anything has touched them.
func Unpack(image v1.Image, program sandbox.Program, cache string, holds *workdir.Holds) (sandbox.Program, error) {
	program.Image = image
	folders := layer.CacheIn(cache, holds)
	if program.WholeImage {
		return unpackWholeImage(folders, program)
	}
	return unpackEachLayer(folders, program)
}

// unpackWholeImage readies an image that someone else built, as one file system.
func unpackWholeImage(folders layer.Cache, program sandbox.Program) (sandbox.Program, error) {
	digest, err := program.Image.Digest()
	if err != nil {
		return program, err
	}
	root, err := folders.Folder(digest, func(dir string) error { return fetch.Flatten(program.Image, dir) })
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
func unpackEachLayer(folders layer.Cache, program sandbox.Program) (sandbox.Program, error) {
	layers, err := program.Image.Layers()
	if err != nil {
		return program, err
	}
	program.Layers = nil
	for _, each := range layers {
		root, err := folders.Unpack(each)
		if err != nil {
			return program, err
		}
		program.Layers = append(program.Layers, root)
		program.App = filepath.Join(root, sandbox.App)
	}
	return program, nil
}
