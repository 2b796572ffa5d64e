package backend

import (
	"context"
	"errors"

	"vet.invalid/vet/dynamic"
	"vet.invalid/vet/internal/files/workdir"
	"vet.invalid/vet/internal/sandbox"
)

// SandboxChoice is what decides the kind of sandbox that each server runs in.
type SandboxChoice struct {
	Kind   string // that the user asked for, if any
	Policy sandbox.Policy
	Limits sandbox.Limits
	Work   string // the folder under which a sandbox may keep files
	Say    func(format string, values ...any)
}

// Sandboxes finds the kind of sandbox for each of a gateway's servers.
type Sandboxes struct {
	choice SandboxChoice
	pool   dynamic.Pool
	work   *workdir.Dir // made when a sandbox first needs it
}

// CheckKind returns an error if servers cannot run in a kind of sandbox.
func CheckKind(kind string) error {
	if kind == sandbox.MicroVM {
		return errors.New("a microVM is for vetting only, since it cannot be given folders\n" +
			"  next: use --sandbox gvisor")
	}
	return sandbox.CheckKind(kind)
}

// NewSandboxes opens nothing yet, since a remote server needs no sandbox.
func NewSandboxes(choice SandboxChoice) *Sandboxes {
	s := &Sandboxes{choice: choice}
	s.pool.Choice = dynamic.Choice{Policy: choice.Policy, Limits: choice.Limits, Serving: true, Work: s.workFolder}
	s.pool.Opened = func(opened *dynamic.Sandbox) {
		for _, reason := range opened.Passed {
			choice.Say("using the %s sandbox, because %s", opened.Kind, reason)
		}
	}
	return s
}

// For returns the sandbox that a program is to run in.
func (s *Sandboxes) For(ctx context.Context, program sandbox.Program) (*dynamic.Sandbox, error) {
	kind, err := program.SandboxFor(s.choice.Kind)
	if err != nil {
		return nil, err
	}
	return s.pool.Open(ctx, s.choice.Policy.KindWithFolders(kind))
}

// workFolder needs no lock of its own, because the pool opens one sandbox at a time.
func (s *Sandboxes) workFolder() (string, error) {
	if s.work == nil {
		work, err := workdir.New(s.choice.Work)
		if err != nil {
			return "", err
		}
		s.work = work
	}
	return s.work.Path, nil
}

// Close releases the sandboxes, and then their files.
func (s *Sandboxes) Close() {
	s.pool.Close()
	if s.work != nil {
		s.work.Close()
	}
}
