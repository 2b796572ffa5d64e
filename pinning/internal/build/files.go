package build

import (
	"context"
	"io/fs"
	"path"
)

// Files takes App as it is, to be scanned and never started. It gets a Python if the scanners need one to parse with.
func (j *Job) Files(ctx context.Context) (Result, error) {
	hasPython := false
	err := fs.WalkDir(j.App.FS(), ".", func(name string, _ fs.DirEntry, err error) error {
		hasPython = hasPython || path.Ext(name) == ".py"
		return err
	})
	if err != nil {
		return Result{}, err
	}
	var b builder
	if hasPython {
		b, err = j.onPython(ctx, "")
	} else {
		b, err = j.onBareRuntime(ctx)
	}
	if err != nil {
		return Result{}, err
	}
	return b.asItIs(nil), nil
}
