package dynamic

import (
	"context"
	"time"

	"vet.invalid/vet/dynamic/internal/box"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/internal/text/safetext"
)

// Sandbox makes sandboxes of one kind, which has been seen to start on this machine.
type Sandbox struct {
	Kind string
	// Passed says, for each kind that auto would have preferred, why it was passed over.
	Passed []string

	engine  box.Engine
	journal sandbox.Journal
}

// Detail says how this kind of sandbox is set up here.
func (s *Sandbox) Detail() string { return safetext.Line(s.engine.Traits().Detail) }

// Outdated says why this sandbox is no longer a boundary to rely on, or returns "".
func (s *Sandbox) Outdated() string { return s.engine.Traits().Outdated }

// Strength returns sandbox.SharedKernel or sandbox.OwnKernel.
func (s *Sandbox) Strength() string {
	if s.engine.Traits().OwnKernel {
		return sandbox.OwnKernel
	}
	return sandbox.SharedKernel
}

// Logged returns the same Sandbox, with a journal for its jobs and scenarios.
func (s *Sandbox) Logged(journal sandbox.Journal) *Sandbox {
	logged := *s
	logged.journal = journal
	return &logged
}

// Run implements sandbox.Runner. A slower kind of sandbox gives the job more time.
func (s *Sandbox) Run(ctx context.Context, spec sandbox.Spec) (sandbox.Result, error) {
	spec.Limits.Time *= time.Duration(s.engine.Traits().Slowness)
	return box.Run(ctx, s.engine, spec, s.journal)
}

// Close removes what its sandboxes shared.
func (s *Sandbox) Close() { s.engine.Close() }
