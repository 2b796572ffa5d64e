//go:build !linux

package dynamic

import (
	"context"
	"errors"

	"vet.invalid/vet/dynamic/internal/box"
	"vet.invalid/vet/internal/sandbox"
)

func (Choice) openEngine(context.Context, string) (box.Engine, error) {
	return nil, errors.New("vet has sandboxes only on Linux\n  next: have a service vet it, with --registry URL")
}

// ImageBuilder returns what builds Dockerfiles, which only Linux has.
func (*Sandbox) ImageBuilder() (sandbox.ImageBuilder, error) { return nil, errors.ErrUnsupported }
