// Package native confines a command with a seccomp filter, inside Linux namespaces: its own, which need
// no daemon and no privilege, or those of the container that it finds itself in.
//
// Three parties take part. The supervisor holds a Box. Init is the sandbox's first process, and starts the command,
// which is the job itself. Under Engine, init is a new process. Under InPlace, the supervisor is init too.
package native

import (
	"context"
	"errors"
	"fmt"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"

	"vet.invalid/vet/dynamic/internal/box"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/internal/text/safetext"
)

// Engine makes sandboxes in namespaces of their own.
type Engine struct{}

// Traits implements box.Engine.
func (Engine) Traits() box.Traits { return box.Traits{Detail: "Linux namespaces", Slowness: 1} }

// Close implements box.Engine.
func (Engine) Close() {}

// Create implements box.Maker.
func (Engine) Create(ctx context.Context, spec sandbox.Spec, mode box.Mode, journal sandbox.Journal) (box.Box, error) {
	if err := box.HandOver(spec); err != nil {
		return nil, err
	}
	b := &Box{config: config{Job: spec, Mode: mode, OwnUser: box.HasOwnUser(spec)}}
	b.init = &namespacedInit{box: b}
	if err := b.create(ctx, journal); err != nil {
		return nil, fmt.Errorf("%w%s", err, safetext.Quote(b.Stderr(), 3))
	}
	return b, nil
}

// InPlace takes as its sandbox the container whose first process this is. The container does the isolating.
type InPlace struct{}

// Create implements box.Maker.
func (InPlace) Create(ctx context.Context, spec sandbox.Spec, mode box.Mode, journal sandbox.Journal) (box.Box, error) {
	// Only a container's first process may signal every other.
	if os.Getpid() != 1 {
		return nil, errors.New("this is not a container's first process")
	}
	mode.Traced = mode.Notifies() && !hasUserNotification()
	b := &Box{config: config{Job: spec, Mode: mode, InPlace: true}}
	b.init = &inPlaceInit{box: b, ended: make(chan struct{})}
	if err := b.create(ctx, journal); err != nil {
		return nil, err
	}
	return b, nil
}

// hasUserNotification reports whether the kernel's seccomp can pause a call for a listener.
func hasUserNotification() bool {
	action := uint32(unix.SECCOMP_RET_USER_NOTIF)
	_, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_GET_ACTION_AVAIL, 0, uintptr(unsafe.Pointer(&action)))
	return errno == 0
}
