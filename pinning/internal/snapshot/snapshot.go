// Package snapshot copies interpreters and tools from the host into cached
// layers, so that no container registry is needed and the host is never mounted.
//
// Every runtime is made the same way: a base of common programs (base.go), then
// what its interpreter adds (node.go, python.go), then the shared libraries that
// all of those need (libraries.go). An interpreter that the host lacks comes from
// conda-forge (conda.go), or with all the rest from an OCI image (image.go).
// offers.go lists them all. Which one a server gets is decided in the package build.
package snapshot

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"vet.invalid/vet/internal/config/runtimes"
	"vet.invalid/vet/pinning/internal/layer"
	"vet.invalid/vet/pinning/internal/tree"
)

// What a runtime's folder in the cache holds.
const (
	layerFile       = "layer.tar"
	rootFolder      = "root"
	descriptionFile = "runtime.json"
)

// loaderCache is rewritten whenever one of the host's libraries is updated.
const loaderCache = "/etc/ld.so.cache"

// Runtime is the lowest layer of an image, or one with a program that lies on top of that.
type Runtime struct {
	Name, Version string // of the interpreter; empty when there is none
	Layer         layer.File
	Root          string `json:"-"` // the layer, unpacked
	Origin        runtimes.Origin
	Components    []runtimes.Component // the packages or the image that it came in, if it is not the machine's
	Note          string               `json:"-"` // what the report is to say of it, if anything
}

// Describe says what the layer holds and where that came from, as in "node 22.1.0 from conda-forge".
func (r Runtime) Describe() string {
	what := strings.TrimSpace(r.Name + " " + r.Version)
	switch r.Origin {
	case runtimes.Image:
		return fmt.Sprintf("%s from the image %s@%s", what, r.Components[0].Name, r.Components[0].Digest)
	case runtimes.CondaForge:
		return what + " from conda-forge"
	}
	return what + " from the machine"
}

// Parts returns what the layer was made of, each with its digest. For a copy of the host's files that is its own.
func (r Runtime) Parts() []runtimes.Component {
	if len(r.Components) > 0 {
		return r.Components
	}
	return []runtimes.Component{{Name: r.Name, Version: r.Version, Origin: r.Origin, Digest: r.Layer.Hash.String()}}
}

// interpreter is what one language adds to the base. The zero value adds nothing.
type interpreter struct {
	name, version string
	identity      []string        // the host's files whose change calls for a new snapshot
	key           string          // what else calls for one
	origin        runtimes.Origin // empty for the machine
	components    []runtimes.Component
	binaries      []string // the host's files whose shared libraries it needs
	copyFiles     func(*tree.Writer) error
	finish        func(ctx context.Context, root string) error // runs once the libraries are in place
}

// Bare returns a runtime with no interpreter, for compiled servers.
func (c Cache) Bare(ctx context.Context, extraPrograms []string) (Runtime, error) {
	return c.runtime(ctx, interpreter{}, extraPrograms)
}

// runtime returns the runtime for an interpreter, and takes its snapshot first if the cache has none.
func (c Cache) runtime(ctx context.Context, language interpreter, extraPrograms []string) (Runtime, error) {
	programs, err := findPrograms(extraPrograms)
	if err != nil {
		return Runtime{}, err
	}
	identity := slices.Concat([]string{loaderCache}, language.identity, programs)
	dir, err := c.keyed(cmp.Or(language.name, "base"), language.key, identity, func(scratch, dir string) error {
		subject := language.name + " " + language.version
		c.Progress(strings.TrimSpace("taking a snapshot of the runtime, once: " + subject))
		if err := copyRuntime(ctx, language, programs, scratch); err != nil {
			return err
		}
		return saveRuntime(language, scratch, dir)
	})
	if err != nil {
		return Runtime{}, fmt.Errorf("snapshot the runtime: %w", err)
	}
	runtime, err := loadRuntime(dir)
	if err != nil {
		return Runtime{}, fmt.Errorf("the cached runtime is damaged: %w\n  next: remove %s", err, dir)
	}
	return runtime, nil
}

// copyRuntime makes a runtime's file system in root, out of the host's files.
func copyRuntime(ctx context.Context, language interpreter, programs []string, root string) error {
	w, err := tree.NewWriter(root)
	if err != nil {
		return err
	}
	defer w.Close()
	baseBinaries, err := addBase(w, programs)
	if err != nil {
		return err
	}
	if language.copyFiles != nil {
		if err := language.copyFiles(w); err != nil {
			return err
		}
	}
	if err := addLibraries(ctx, w, slices.Concat(baseBinaries, language.binaries)); err != nil {
		return err
	}
	if language.finish == nil {
		return nil
	}
	return language.finish(ctx, root)
}

// saveRuntime packs the file system at from into dir, in the form that loadRuntime reads.
func saveRuntime(language interpreter, from, dir string) error {
	root := filepath.Join(dir, rootFolder)
	if err := os.Mkdir(root, 0o755); err != nil {
		return err
	}
	if err := os.Chmod(root, 0o755); err != nil { // whatever the umask
		return err
	}
	packed, err := layer.Pack(from, "", filepath.Join(dir, layerFile), root)
	if err != nil {
		return err
	}
	description, err := json.Marshal(Runtime{
		Name:       language.name,
		Version:    language.version,
		Layer:      packed,
		Origin:     language.origin,
		Components: language.components,
	})
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, descriptionFile), description, 0o644)
}

func loadRuntime(dir string) (Runtime, error) {
	description, err := os.ReadFile(filepath.Join(dir, descriptionFile))
	if err != nil {
		return Runtime{}, err
	}
	var runtime Runtime
	if err := json.Unmarshal(description, &runtime); err != nil {
		return Runtime{}, err
	}
	runtime.Origin = cmp.Or(runtime.Origin, runtimes.Machine)
	runtime.Root = filepath.Join(dir, rootFolder)
	runtime.Layer.Path = filepath.Join(dir, layerFile)
	return runtime, nil
}
