package build

import (
	"context"
	"fmt"
	"os"
	"path"

	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/internal/text/safetext"
)

// runSourceBuild runs the step that builds a wheel of the project in source, watched.
// The step gets a compiler only once it has failed without one, so that C which is optional stays out, and the
// image is the same on a machine that has no compiler.
func (b builder) runSourceBuild(ctx context.Context, source sourceTree, s step) error {
	b.Progress(s.task)
	script := sandbox.Script{
		Name:    "build of " + source.label,
		Dir:     s.dir,
		Command: s.command,
		Env:     s.env,
		Mounts:  s.mounts,
	}
	result, err := b.runKept(ctx, script, nil)
	if err != nil || result.Succeeded() {
		return err
	}
	failure := &stepError{task: s.task, result: result}
	hasC := hasNativeSource(os.DirFS(source.dir), path.Clean(source.folder))
	if result.Ending.HitLimit() || missingRequirement(failure) != "" || !hasC {
		return failure
	}

	compiler, err := b.compilerLayers(ctx)
	if advice := toolAdvice(err); advice != "" {
		return fmt.Errorf("could not %s: it has C code, and %s", s.task, advice)
	}
	if err != nil {
		return err
	}
	b.Progress("compiling " + source.label)
	result, err = b.runKept(ctx, script, compiler)
	if err != nil || result.Succeeded() {
		return err
	}
	failure = &stepError{task: s.task, result: result}
	if advice := developmentPackageAdvice(failure.output()); advice != "" {
		return fmt.Errorf("could not %s: it %s%s\n  %s",
			s.task, result.Ending, safetext.Quote(failure.output(), 12), advice)
	}
	return failure
}
