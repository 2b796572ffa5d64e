package build

import (
	"context"

	"vet.invalid/vet/internal/config/runtimes"
	"vet.invalid/vet/pinning/internal/snapshot"
)

// builder is a Job whose runtime has been chosen. Its steps run on that runtime, and so will the server.
type builder struct {
	*Job
	runtime snapshot.Runtime
}

// onBareRuntime chooses the runtime that has no interpreter.
func (j *Job) onBareRuntime(ctx context.Context) (builder, error) {
	runtime, err := j.Snapshots.Bare(ctx, j.machinePrograms())
	return builder{Job: j, runtime: runtime}, err
}

// machinePrograms returns those of the manifest's programs that are copied from the host into the runtime.
func (j *Job) machinePrograms() []string {
	var names []string
	for _, text := range j.Manifest.Programs {
		program, err := runtimes.ParseProgram(text)
		if err == nil && snapshot.IsCopiedFromMachine(program) {
			names = append(names, program.Name)
		}
	}
	return names
}

// asItIs returns the result for an App that needs no install, and is all the server's own code.
func (b builder) asItIs(command []string) Result {
	return Result{Runtime: b.runtime, Command: command, Own: []string{"."}}
}
