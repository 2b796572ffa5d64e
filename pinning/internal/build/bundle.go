package build

import (
	"context"
	"path"
	"strings"

	"vet.invalid/vet/pinning/internal/snapshot"
)

// Bundle readies an unpacked bundle. It brings its own dependencies, unless it is of the kind that uv installs.
func (j *Job) Bundle(ctx context.Context, needsInstall bool) (err error) {
	j.Own, j.Command = []string{"."}, j.Manifest.Command
	switch program := path.Base(j.Command[0]); {
	case needsInstall || program == "uv":
		return j.pythonFolder(ctx)
	case program == "node":
		j.Runtime, err = j.Snapshots.Node(ctx, j.Manifest.Programs)
	case strings.HasPrefix(program, "python"):
		j.Command[0] = "python"
		j.Runtime, err = j.Snapshots.Python(ctx, snapshot.DefaultPython(), j.Manifest.Programs)
	default:
		if file := relativeToApp(j.Command[0]); j.has(file) {
			j.Command[0] = inApp(file)
			err = j.App.Chmod(file, 0o755) // zip files often lose the mode
		}
		if err == nil {
			j.Runtime, err = j.Snapshots.Bare(ctx, j.Manifest.Programs)
		}
	}
	return err
}
