package dynamic

import (
	"context"
	"errors"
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

// ImageBuilder returns what builds Dockerfiles. Only the Docker sandbox has one, and only with the host's kernel.
func (s *Sandbox) ImageBuilder() (sandbox.ImageBuilder, error) {
	engine, isDocker := s.engine.(*docker.Engine)
	if !isDocker || engine.Traits().OwnKernel {
		return nil, errors.New("a Dockerfile is built only in the docker sandbox, with its usual runtime")
	}
	return docker.Builder{Engine: engine, Journal: s.journal}, nil
}
