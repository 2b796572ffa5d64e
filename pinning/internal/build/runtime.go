package build

import (
	"context"
	"errors"
	"regexp"

	"vet.invalid/vet/pinning/internal/snapshot"
)

// builder is a Job whose runtime has been chosen. Its steps run on that runtime, and so will the server.
type builder struct {
	*Job
	runtime snapshot.Runtime
}

// onNode chooses the host's Node.js.
func (j *Job) onNode(ctx context.Context) (builder, error) {
	runtime, err := j.Snapshots.Node(ctx, snapshot.DefaultNode(), j.Manifest.Programs)
	return builder{Job: j, runtime: runtime}, err
}

// onPython chooses one of the host's Python interpreters.
func (j *Job) onPython(ctx context.Context, executable string) (builder, error) {
	runtime, err := j.Snapshots.Python(ctx, executable, j.Manifest.Programs)
	return builder{Job: j, runtime: runtime}, err
}

// onBareRuntime chooses the runtime that has no interpreter.
func (j *Job) onBareRuntime(ctx context.Context) (builder, error) {
	runtime, err := j.Snapshots.Bare(ctx, j.Manifest.Programs)
	return builder{Job: j, runtime: runtime}, err
}

// asItIs returns the result for an App that needs no install, and is all the server's own code.
func (b builder) asItIs(command []string) Result {
	return Result{Runtime: b.runtime, Command: command, Own: []string{"."}}
}

// resolveOnSuitablePython resolves a project on the default Python. If the project or one of its dependencies
// refuses that one, it tries once more on the host's newest.
func (j *Job) resolveOnSuitablePython(ctx context.Context, project pythonProject) (builder, resolution, error) {
	b, resolved, err := j.resolveOnPython(ctx, snapshot.DefaultPython(), project)
	if needsOtherPython(err) {
		if newest := snapshot.NewestPython(); newest != "" {
			return j.resolveOnPython(ctx, newest, project)
		}
	}
	return b, resolved, err
}

func (j *Job) resolveOnPython(ctx context.Context, python string, project pythonProject) (builder, resolution, error) {
	b, err := j.onPython(ctx, python)
	if err != nil {
		return builder{}, resolution{}, err
	}
	resolved, err := b.resolveProject(ctx, project)
	return b, resolved, err
}

var (
	errWrongPython = errors.New("this server needs another version of Python")
	// pipOnWrongPython matches "Package 'notes' requires a different Python: 3.9.2 not in '>=3.10'".
	pipOnWrongPython = regexp.MustCompile(`(?i)requires? a different python|Requires-Python`)
)

func needsOtherPython(err error) bool {
	return errors.Is(err, errWrongPython) || pipOnWrongPython.MatchString(failureOutput(err))
}
