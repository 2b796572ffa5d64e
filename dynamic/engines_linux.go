package dynamic

import (
	"context"
	"os"

	"vet.invalid/vet/dynamic/internal/box"
	"vet.invalid/vet/dynamic/internal/docker"
	"vet.invalid/vet/dynamic/internal/gvisor"
	"vet.invalid/vet/dynamic/internal/microvm"
	"vet.invalid/vet/dynamic/internal/native"
	"vet.invalid/vet/dynamic/internal/wasm"
	"vet.invalid/vet/internal/sandbox"
)

// openEngine returns the engine for a kind of sandbox. Every kind has its case here.
func (c Choice) openEngine(ctx context.Context, kind string) (box.Engine, error) {
	if kind == sandbox.Native {
		return native.Engine{}, nil
	}
	work, err := c.Work()
	if err != nil {
		return nil, err
	}
	switch kind {
	case sandbox.Docker:
		return docker.Open(ctx, docker.Config{Runtime: c.Policy.DockerRuntime, Work: work, KeepImages: c.Serving})
	case sandbox.GVisor:
		return gvisor.Open(ctx, work)
	case sandbox.MicroVM:
		return microvm.Open(work, os.Getenv("VET_KERNEL"))
	case sandbox.Wasm:
		return wasm.Open(work)
	}
	return nil, sandbox.CheckKind(kind)
}
