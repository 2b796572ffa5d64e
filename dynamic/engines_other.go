//go:build !linux

package dynamic

import (
	"context"
	"errors"

	"vet.invalid/vet/dynamic/internal/box"
	"vet.invalid/vet/internal/sandbox"
)

func (Choice) openEngine(context.Context, string) (box.Engine, error) {
	return nil, errors.New("this needs a sandbox, and vet has those only on Linux\n" +
		"  next: to vet a server, have a service do it, with --registry URL; " +
		"to use one, reach your company's gateway with vet connect URL")
}

// ImageBuilder returns what builds Dockerfiles, which only Linux has.
func (*Sandbox) ImageBuilder() (sandbox.ImageBuilder, error) { return nil, errors.ErrUnsupported }
