//go:build !linux

package dynamic

import (
	"context"
	"errors"

	"vet.invalid/vet/dynamic/internal/box"
)

func (Choice) openEngine(context.Context, string) (box.Engine, error) {
	return nil, errors.New("vet has sandboxes only on Linux\n  next: have a service vet it, with --registry URL")
}
