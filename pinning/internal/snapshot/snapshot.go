// Package snapshot copies interpreters and tools from the host into cached
// layers, so that no container registry is needed and the host is never mounted.
package snapshot

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"vet.invalid/vet/internal/files/workdir"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/pinning/internal/layer"
	"vet.invalid/vet/pinning/internal/tree"
)

// recipe changes whenever a snapshot of the same host would hold other bytes.
const recipe = "vet.runtime/v1"

// Cache makes snapshots and keeps them.
type Cache struct {
	Dir      string
	Holds    *workdir.Holds
	Sandbox  sandbox.Runner
	Limits   sandbox.Limits
	Progress func(string)
}

// Runtime is the lower layer of an image.
type Runtime struct {
	Name, Version string // of the interpreter; empty when there is none
	Layer         layer.File
	Root          string `json:"-"` // the layer, unpacked
}

// interpreter is what one language adds to the base.
type interpreter struct {
	name, version string
	identity      []string // files whose change calls for a new snapshot
	add           func(*tree.Writer) (binaries []string, err error)
	finish        func(ctx context.Context, root string) error
}

// Bare returns a runtime with no interpreter, for compiled servers.
func (c Cache) Bare(ctx context.Context, programs []string) (Runtime, error) {
	return c.runtime(ctx, interpreter{}, programs)
}

func (c Cache) runtime(ctx context.Context, lang interpreter, extra []string) (Runtime, error) {
	programs, err := findPrograms(extra)
	if err != nil {
		return Runtime{}, err
	}
	// The loader's cache is rewritten whenever a library is updated.
	identity := append(append([]string{"/etc/ld.so.cache"}, lang.identity...), programs...)
	dir, err := c.once(cmp.Or(lang.name, "base"), identity, func(scratch, dir string) error {
		c.Progress(strings.TrimSpace("taking a snapshot of the runtime, once: " + lang.name + " " + lang.version))
		return build(ctx, lang, programs, scratch, dir)
	})
	if err != nil {
		return Runtime{}, fmt.Errorf("snapshot the runtime: %w", err)
	}
	runtime := Runtime{Root: filepath.Join(dir, "root"), Layer: layer.File{Path: filepath.Join(dir, "layer.tar")}}
	description, err := os.ReadFile(filepath.Join(dir, "runtime.json"))
	if err == nil {
		err = json.Unmarshal(description, &runtime)
	}
	if err != nil {
		return Runtime{}, fmt.Errorf("the cached runtime is damaged: %w\n  next: remove %s", err, dir)
	}
	return runtime, nil
}

func build(ctx context.Context, lang interpreter, programs []string, scratch, dir string) error {
	w, err := tree.NewWriter(scratch)
	if err != nil {
		return err
	}
	defer w.Close()
	binaries, err := addBase(w, programs)
	if err == nil && lang.add != nil {
		var more []string
		more, err = lang.add(w)
		binaries = append(binaries, more...)
	}
	if err == nil {
		err = addLibraries(ctx, w, binaries)
	}
	if err == nil && lang.finish != nil {
		err = lang.finish(ctx, scratch)
	}
	root := filepath.Join(dir, "root")
	if err = errors.Join(err, os.Mkdir(root, 0o755), os.Chmod(root, 0o755)); err != nil {
		return err
	}
	packed, err := layer.Pack(scratch, "", filepath.Join(dir, "layer.tar"), root)
	if err != nil {
		return err
	}
	description, err := json.Marshal(Runtime{Name: lang.name, Version: lang.version, Layer: packed})
	return errors.Join(err, os.WriteFile(filepath.Join(dir, "runtime.json"), description, 0o644))
}

// once returns the cache's folder for the present state of some host files,
// having fill make it if need be. The folder appears whole or not at all.
func (c Cache) once(kind string, identity []string, fill func(scratch, dir string) error) (string, error) {
	key := sha256.New()
	fmt.Fprintln(key, recipe)
	for _, file := range identity {
		if info, err := os.Stat(file); err == nil {
			fmt.Fprintln(key, file, info.Size(), info.ModTime().UnixNano())
		}
	}
	final := filepath.Join(c.Dir, fmt.Sprintf("%s-%x", kind, key.Sum(nil)[:8]))
	if c.Holds.Hold(final) {
		return final, nil
	}
	work, err := workdir.New(c.Dir)
	if err != nil {
		return "", err
	}
	defer work.Close()
	scratch, scratchErr := work.Sub("scratch")
	dir, dirErr := work.Sub("result")
	if err := errors.Join(scratchErr, dirErr); err != nil {
		return "", err
	}
	if err := fill(scratch, dir); err != nil {
		return "", err
	}
	if err := os.Rename(dir, final); err != nil && !errors.Is(err, os.ErrExist) { // another vet got there first
		return "", err
	}
	c.Holds.Hold(final)
	return final, nil
}

// ask runs one of the host's own programs. It runs from the root folder, since
// version managers obey files in the current one, which may be the submission's.
func ask(ctx context.Context, program string, arguments ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, program, arguments...)
	cmd.Dir = "/"
	out, err := cmd.Output()
	var exit *exec.ExitError
	if errors.As(err, &exit) {
		return out, fmt.Errorf("%s: %w%s", program, err, safetext.Quote(string(exit.Stderr), 3))
	}
	return out, err
}
