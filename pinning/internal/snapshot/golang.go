package snapshot

import (
	"cmp"
	"context"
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

// Go returns the toolchain, and takes its snapshot first if the cache has none.
func (c Cache) Go(ctx context.Context) (GoToolchain, error) {
	var settings GoSettings
	err := hostJSON(ctx, &settings, "go", "env", "-json", "GOROOT", "GOVERSION", "GOPROXY", "GOSUMDB", "GONOSUMDB")
	if err != nil {
		return GoToolchain{}, fmt.Errorf("this server needs Go to be built: %w\n  next: install Go", err)
	}
	identity := []string{filepath.Join(settings.GOROOT, "bin/go")}
	dir, err := c.folder("go", identity, func(_, dir string) error {
		c.Progress("taking a snapshot of the toolchain, once: " + settings.GOVERSION)
		return copyToolchain(settings.GOROOT, dir)
	})
	if err != nil {
		return GoToolchain{}, fmt.Errorf("snapshot the Go toolchain: %w", err)
	}
	return GoToolchain{
		Root:     filepath.Join(dir, "root"),
		StdCache: filepath.Join(dir, "std-cache"),
		Settings: settings,
	}, nil
}

// GoProxy returns the host's list of module proxies, even if it has no Go.
func GoProxy(ctx context.Context) string {
	var settings GoSettings
	_ = hostJSON(ctx, &settings, "go", "env", "-json", "GOPROXY") // without Go it stays empty
	return cmp.Or(settings.GOPROXY, os.Getenv("GOPROXY"), "https://proxy.golang.org")
}

// copyToolchain copies to dir what a build needs of goroot, which is neither the tests nor the source of the tools.
func copyToolchain(goroot, dir string) error {
	w, err := tree.NewWriter(dir)
	if err != nil {
		return err
	}
	defer w.Close()
	for _, name := range []string{"std-cache", "root/src/cmd"} {
		if err := w.Folder(name); err != nil {
			return err
		}
	}
	for _, name := range []string{"VERSION", "go.env", "bin/go"} {
		err := w.CopyFile("root/"+name, filepath.Join(goroot, name))
		if err != nil && !errors.Is(err, os.ErrNotExist) {
			return err
		}
	}
	without := []string{"cmd", "testdata", "*_test.go", "race_*.syso"}
	for _, name := range []string{"src", "pkg", "lib"} {
		if err := copyHostFolder(w, "root/"+name, filepath.Join(goroot, name), without...); err != nil {
			return err
		}
	}
	return nil
}
