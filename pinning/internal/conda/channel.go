package conda

import (
	"archive/tar"
	"compress/bzip2"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"

	"github.com/klauspost/compress/zstd"

	"vet.invalid/vet/pinning/internal/proxy"
	"vet.invalid/vet/pinning/internal/tree"
)

// solvers has the package of micromamba for each processor. Its hash is fixed here, so a mirror cannot change it.
var solvers = map[string]Package{
	"amd64": {
		Subdir: "linux-64",
		File:   "micromamba-2.9.0-0.tar.bz2",
		SHA256: "8761c382127e6363bd9e0a2451aa3ef90d071a79133f736e2f759a3bf13040dd",
	},
	"arm64": {
		Subdir: "linux-aarch64",
		File:   "micromamba-2.9.0-0.tar.bz2",
		SHA256: "e705ffeed90ce0659eb546e4b1e1028c9eaf0bc9cc854867b19ac5ce0ba5852f",
	},
}

// FetchSolver saves micromamba as dir/micromamba.
func FetchSolver(ctx context.Context, channel *proxy.Conda, scratch, dir string) error {
	solver, isBuilt := solvers[runtime.GOARCH]
	if !isBuilt {
		return fmt.Errorf("conda-forge is not used on %s", runtime.GOARCH)
	}
	archive := filepath.Join(scratch, solver.File)
	if err := download(ctx, channel, solver, archive); err != nil {
		return err
	}
	file, err := os.Open(archive)
	if err != nil {
		return err
	}
	defer file.Close()
	w, err := tree.NewWriter(dir)
	if err != nil {
		return err
	}
	defer w.Close()
	entries := tar.NewReader(bzip2.NewReader(file))
	for {
		header, err := entries.Next()
		if err != nil {
			return fmt.Errorf("find the program in %s: %w", solver.File, err)
		}
		if header.Name == "bin/"+SolverName {
			return w.File(SolverName, 0o755, header.Size, entries)
		}
	}
}

// download saves a package as file, if it has the hash that it should.
func download(ctx context.Context, channel *proxy.Conda, p Package, file string) error {
	response, err := channel.Fetch(ctx, p.path()) //nolint:bodyclose // Save closes it
	if err != nil {
		return fmt.Errorf("download %s: %w", p.File, err)
	}
	if _, err := proxy.Save(response, file, p.SHA256); err != nil {
		return fmt.Errorf("download %s: %w", p.File, err)
	}
	return os.Chmod(file, 0o644) // whatever the umask
}

// copyIndexes makes dir a channel that lists all that the real one has for this machine, but holds no package.
func copyIndexes(ctx context.Context, channel *proxy.Conda, dir string) error {
	w, err := tree.NewWriter(dir)
	if err != nil {
		return err
	}
	defer w.Close()
	for _, subdir := range []string{solvers[runtime.GOARCH].Subdir, "noarch"} {
		index := subdir + "/repodata.json"
		if err := w.Text(index, ""); err != nil { // which gives it and its folder their modes
			return err
		}
		if err := copyIndex(ctx, channel, index, filepath.Join(dir, index)); err != nil {
			return fmt.Errorf("download %s: %w", index, err)
		}
	}
	return nil
}

// copyIndex fetches an index in its compressed form, or from a mirror that lacks that, in its plain one.
func copyIndex(ctx context.Context, channel *proxy.Conda, index, file string) error {
	response, err := channel.Fetch(ctx, index+".zst")
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		plain, err := channel.Fetch(ctx, index) //nolint:bodyclose // Save closes it
		if err != nil {
			return err
		}
		_, err = proxy.Save(plain, file, "")
		return err
	}
	text, err := zstd.NewReader(response.Body)
	if err != nil {
		return err
	}
	defer text.Close()
	out, err := os.Create(file)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, io.LimitReader(text, tree.MaxBytes))
	return errors.Join(err, out.Close())
}
