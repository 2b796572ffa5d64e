package snapshot

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"vet.invalid/vet/pinning/internal/tree"
)

// GoToolchain is a copy of the host's Go, for builds and scans. It is not part of any image.
type GoToolchain struct {
	Root     string // GOROOT
	StdCache string // a build cache that only ever compiles the standard library
	Settings GoSettings
}

// GoSettings are the host's, as "go env" gives them.
type GoSettings struct{ GOROOT, GOVERSION, GOPROXY, GOSUMDB, GONOSUMDB string }

// Go returns the toolchain.
func (c Cache) Go(ctx context.Context) (GoToolchain, error) {
	var settings GoSettings
	out, err := ask(ctx, "go", "env", "-json", "GOROOT", "GOVERSION", "GOPROXY", "GOSUMDB", "GONOSUMDB")
	if err == nil {
		err = json.Unmarshal(out, &settings)
	}
	if err != nil {
		return GoToolchain{}, fmt.Errorf("this server needs Go to be built: %w\n  next: install Go", err)
	}
	dir, err := c.once("go", []string{filepath.Join(settings.GOROOT, "bin/go")}, func(_, dir string) error {
		c.Progress("taking a snapshot of the toolchain, once: " + settings.GOVERSION)
		w, err := tree.NewWriter(dir)
		if err != nil {
			return err
		}
		defer w.Close()
		errs := []error{w.Folder("std-cache"), w.Folder("root/src/cmd")}
		for _, name := range []string{"VERSION", "go.env", "bin/go"} {
			if err := w.CopyFile("root/"+name, filepath.Join(settings.GOROOT, name)); !errors.Is(err, os.ErrNotExist) {
				errs = append(errs, err)
			}
		}
		for _, name := range []string{"src", "pkg", "lib"} {
			errs = append(errs, copyTree(w, "root/"+name, filepath.Join(settings.GOROOT, name), "cmd", "testdata", "*_test.go", "race_*.syso"))
		}
		return errors.Join(errs...)
	})
	if err != nil {
		return GoToolchain{}, fmt.Errorf("snapshot the Go toolchain: %w", err)
	}
	return GoToolchain{Root: filepath.Join(dir, "root"), StdCache: filepath.Join(dir, "std-cache"), Settings: settings}, nil
}
