package pinning

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/pinning/internal/layer"
)

// repack returns pinned with the job's App in place of its own, above a layer of libraries if there is one.
// The files that scripts made count as its own, and so are read as closely.
func (p *pinner) repack(pinned *Pinned, made []string, librariesRoot string) (*Pinned, error) {
	p.Progress("packing the image")
	layers, err := pinned.Image.Layers()
	if err != nil {
		return nil, err
	}
	config, err := pinned.Image.ConfigFile()
	if err != nil {
		return nil, err
	}
	layers = slices.Clone(layers[:len(layers)-1])
	roots := slices.Clone(pinned.Layers[:len(pinned.Layers)-1])
	for _, part := range []struct{ dir, prefix string }{{librariesRoot, ""}, {p.job.App.Name(), sandbox.App[1:]}} {
		if part.dir == "" {
			continue
		}
		packed, root, err := p.packLayer(part.dir, part.prefix)
		if err != nil {
			return nil, err
		}
		layers = append(layers, packed)
		roots = append(roots, root)
	}
	completed := *pinned
	completed.Image, err = layer.Image(config.Config, layers...)
	if err != nil {
		return nil, err
	}
	completed.Layers = roots
	completed.App = filepath.Join(roots[len(roots)-1], sandbox.App)
	completed.Own = slices.Concat(pinned.Own, regularFiles(completed.App, made))
	completed.Contents.Files, err = hashOwnFiles(completed.Program)
	return &completed, err
}

// packLayer returns dir as a layer, under prefix, and the folder in which that layer is unpacked.
func (p *pinner) packLayer(dir, prefix string) (packed v1.Layer, root string, err error) {
	root, err = p.Work.Sub("root")
	if err != nil {
		return nil, "", err
	}
	packed, err = layer.Pack(dir, prefix, root+".tar", root)
	if err != nil {
		return nil, "", fmt.Errorf("pack the image: %w", err)
	}
	return packed, root, nil
}

// regularFiles returns those of some names in dir that are no links.
func regularFiles(dir string, names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		info, err := os.Lstat(filepath.Join(dir, name))
		return err != nil || !info.Mode().IsRegular()
	})
}
