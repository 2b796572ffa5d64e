// Package wasm runs WASI modules. Each gets a process of its own, away from the one that holds the signing key.
package wasm

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"vet.invalid/vet/dynamic/internal/agent"
	"vet.invalid/vet/dynamic/internal/box"
	"vet.invalid/vet/dynamic/internal/container"
	"vet.invalid/vet/internal/sandbox"
)

// Engine implements box.Engine.
type Engine struct {
	// dir holds the boxes, and the machine code that the first of them compiled. No other submission shares it.
	dir string
}

// Open needs nothing of the machine.
func Open(work string) (*Engine, error) {
	dir, err := os.MkdirTemp(work, "wasm-")
	return &Engine{dir}, err
}

// Traits implements box.Engine.
func (*Engine) Traits() box.Traits {
	return box.Traits{Detail: "wazero, with WASI preview 1", OwnKernel: true, Slowness: 2, Blind: []string{
		"what it would do with sockets or programs, which WASI does not have",
	}}
}

// Close implements box.Engine.
func (e *Engine) Close() { _ = os.RemoveAll(e.dir) }

// Create implements box.Maker.
func (e *Engine) Create(ctx context.Context, spec sandbox.Spec, mode box.Mode, journal sandbox.Journal) (box.Box, error) {
	b, err := agent.Connect(ctx, spec, mode, journal, func() (agent.Machine, error) { return e.start(spec) })
	if err != nil {
		return nil, err
	}
	return b, nil
}

func (e *Engine) start(spec sandbox.Spec) (machine agent.Machine, err error) {
	program, err := box.InitProgram()
	if err != nil {
		return machine, err
	}
	plan, err := container.Prepare(spec, e.dir, sandbox.UserID, sandbox.UserID)
	if err != nil {
		return machine, err
	}
	// The root is a folder with the overlaid files and scratch space in it. All else is mounted, the image too.
	plan.Binds = slices.DeleteFunc(plan.Binds, func(m sandbox.Mount) bool {
		return m.Path == container.InitPath || strings.HasPrefix(m.Host, plan.Files()+"/")
	})
	for _, layer := range slices.Backward(spec.Layers) {
		entries, listErr := os.ReadDir(layer)
		for _, entry := range entries {
			if path := "/" + entry.Name(); !plan.IsBound(path) {
				plan.Binds = append(plan.Binds, sandbox.Mount{Host: layer + path, Path: path})
			}
		}
		err = errors.Join(err, listErr)
	}
	if err = errors.Join(err, plan.MakeMountPoints()); err != nil {
		plan.Remove()
		return machine, err
	}
	machine = plan.Machine()
	machine.Spec.Layers, machine.Spec.Mounts, machine.Patience = []string{plan.Files()}, plan.Binds, 5*time.Minute
	return machine, machine.Spawn(exec.Command(program, "wasm", e.dir+"/compiled"), plan.Remove) //nolint:noctx // the sandbox has a life of its own
}
