// Package wasm runs WASI modules. Each gets a process of its own, away from the one that holds the signing key.
package wasm

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"time"

	"vet.invalid/vet/dynamic/internal/agent"
	"vet.invalid/vet/dynamic/internal/box"
	"vet.invalid/vet/dynamic/internal/container"
	"vet.invalid/vet/internal/sandbox"
)

// Engine implements box.Engine.
type Engine struct {
	// dir holds the sandboxes' folders, and the machine code that the first of them compiled.
	// No other submission shares it.
	dir string
}

// Open makes the engine's folder under work. It needs nothing installed.
func Open(work string) (*Engine, error) {
	dir, err := os.MkdirTemp(work, "wasm-")
	if err != nil {
		return nil, err
	}
	return &Engine{dir: dir}, nil
}

// Traits implements box.Engine.
func (*Engine) Traits() box.Traits {
	return box.Traits{
		Detail:     "wazero, with WASI preview 1",
		OwnKernel:  true,
		Slowness:   2,
		BlindSpots: []string{"what it would do with sockets or programs, which WASI does not have"},
	}
}

// Close implements box.Engine.
func (e *Engine) Close() { _ = os.RemoveAll(e.dir) }

// Create implements box.Maker.
func (e *Engine) Create(
	ctx context.Context, spec sandbox.Spec, mode box.Mode, journal sandbox.Journal,
) (box.Box, error) {
	b, err := agent.Connect(ctx, spec, mode, journal, func() (agent.Machine, error) { return e.start(spec) })
	if err != nil {
		return nil, err
	}
	return b, nil
}

// start runs vet-init as the process that holds a job's module.
func (e *Engine) start(spec sandbox.Spec) (agent.Machine, error) {
	program, err := box.InitProgram()
	if err != nil {
		return agent.Machine{}, err
	}
	plan, err := container.Prepare(spec, e.dir, sandbox.UserID, sandbox.UserID)
	if err != nil {
		return agent.Machine{}, err
	}
	if err := layOutRoot(plan, spec.Layers); err != nil {
		plan.Remove()
		return agent.Machine{}, err
	}
	machine := plan.Machine()
	machine.Spec.Layers = []string{plan.Files()}
	machine.Spec.Mounts = plan.Binds
	machine.Patience = 5 * time.Minute
	cmd := exec.Command(program, "wasm", e.dir+"/compiled") //nolint:noctx // it has a life of its own
	if err := machine.Spawn(cmd, plan.Remove); err != nil {
		return agent.Machine{}, err
	}
	return machine, nil
}

// layOutRoot makes the plan's Files a module's root, with the overlaid files and scratch space in it.
// All else is mounted, the image too: each name at its top comes from the topmost layer that has it.
func layOutRoot(plan *container.Plan, layers []string) error {
	plan.Binds = slices.DeleteFunc(plan.Binds, func(m sandbox.Mount) bool {
		return m.Path == container.InitPath || plan.IsOverlaid(m)
	})
	for _, layer := range slices.Backward(layers) {
		entries, err := os.ReadDir(layer)
		if err != nil {
			return err
		}
		for _, entry := range entries {
			if path := "/" + entry.Name(); !plan.IsBound(path) {
				plan.Binds = append(plan.Binds, sandbox.Mount{Host: layer + path, Path: path})
			}
		}
	}
	return plan.MakeMountPoints()
}
