//go:build !amd64

package recorder

import (
	"errors"

	"golang.org/x/sys/unix"
)

// Trace always fails here, since it needs the layout of the processor's registers.
func Trace(int, Config, func(int, unix.WaitStatus)) (*Recorder, error) {
	return nil, errors.New("vet can record inside gVisor only on amd64")
}
