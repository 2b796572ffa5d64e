package build

import (
	"context"
	"path"
	"strings"
)

// Bundle readies an unpacked bundle. It brings its own dependencies, unless it is of the kind that uv installs.
// The first word of the manifest's command is rewritten to what the image calls that program.
func (j *Job) Bundle(ctx context.Context, needsInstall bool) (Result, error) {
	command := j.Manifest.Command
	program := path.Base(command[0])
	if needsInstall || program == "uv" {
		return j.pythonFolder(ctx)
	}
	var b builder
	var err error
	switch {
	case program == "node":
		b, err = j.onNode(ctx)
	case strings.HasPrefix(program, "python"):
		command[0] = "python"
		b, err = j.onPython(ctx, "")
	default:
		if file := relativeToApp(command[0]); j.App.has(file) {
			command[0] = inApp(file)
			if err := j.App.Chmod(file, 0o755); err != nil { // zip files often lose the mode
				return Result{}, err
			}
		}
		b, err = j.onBareRuntime(ctx)
	}
	if err != nil {
		return Result{}, err
	}
	return b.asItIs(command), nil
}
