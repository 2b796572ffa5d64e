package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"vet.invalid/vet/dynamic"
	"vet.invalid/vet/internal/files/workdir"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/policy"
	"vet.invalid/vet/reports"
)

// sandboxes opens the kinds that one submission needs, each when it is first needed.
type sandboxes struct {
	policy  policy.Policy
	asked   string // by the request
	work    *workdir.Dir
	journal *journal

	lock   sync.Mutex
	opened map[string]*dynamic.Sandbox
}

func newSandboxes(p policy.Policy, asked string, work *workdir.Dir, j *journal) *sandboxes {
	return &sandboxes{policy: p, asked: asked, work: work, journal: j, opened: map[string]*dynamic.Sandbox{}}
}

func (s *sandboxes) open(ctx context.Context, kind string) (*dynamic.Sandbox, error) {
	s.lock.Lock()
	defer s.lock.Unlock()
	if kind = cmp.Or(kind, s.policy.Sandbox.Use, sandbox.Auto); s.opened[kind] == nil {
		opened, err := dynamic.Open(ctx, dynamic.Choice{
			Kind: kind, Policy: s.policy.Sandbox, Limits: s.policy.Limits.ForServer(), Work: func() (string, error) { return s.work.Path, nil },
		})
		if err != nil {
			return nil, err
		}
		s.opened[kind] = opened.Logged(sandboxJournal{s.journal, opened.Kind})
	}
	return s.opened[kind], nil
}

func (s *sandboxes) close() {
	for _, opened := range s.opened {
		opened.Close()
	}
}

// forServer returns the sandbox in which a program is watched.
func (s *sandboxes) forServer(ctx context.Context, program sandbox.Program) (*dynamic.Sandbox, error) {
	kind, err := program.SandboxFor(s.asked)
	if err != nil {
		return nil, err
	}
	return s.open(ctx, kind)
}

// forJobs returns the sandbox for installs, builds and scans. A microVM cannot write to the host's folders, and WASI runs no such program.
func (s *sandboxes) forJobs(ctx context.Context) (*dynamic.Sandbox, error) {
	kind := s.asked
	if kind == "" || kind == sandbox.Wasm {
		kind = s.policy.Sandbox.Use
	}
	if kind != sandbox.MicroVM {
		return s.open(ctx, kind)
	}
	opened, err := s.open(ctx, sandbox.GVisor)
	if err != nil {
		return nil, errors.Join(errors.New("beside a microVM, installs, builds and scans need gVisor"), err)
	}
	return opened, nil
}

// Run implements sandbox.Runner.
func (s *sandboxes) Run(ctx context.Context, spec sandbox.Spec) (sandbox.Result, error) {
	opened, err := s.forJobs(ctx)
	if err != nil {
		return sandbox.Result{}, err
	}
	return opened.Run(ctx, spec)
}

// describe says in a report where its server ran, and why there.
func (s *sandboxes) describe(ctx context.Context, r *reports.Report, program sandbox.Program) error {
	server, serverErr := s.forServer(ctx, program)
	jobs, err := s.forJobs(ctx)
	if err = cmp.Or(serverErr, err); err != nil {
		return err
	}
	r.Sandbox, r.Isolation = server.Kind, &reports.Isolation{Strength: server.Strength(), Detail: server.Detail(), Jobs: jobs.Kind, Passed: server.Passed}
	return nil
}

// sandboxJournal adds the kind of sandbox to what a journal is told.
type sandboxJournal struct {
	*journal
	kind string
}

func (j sandboxJournal) SandboxStarted(task string, limits sandbox.Limits) {
	j.note("sandbox-start", map[string]any{"task": task, "sandbox": j.kind, "limits": limits})
}

func (j sandboxJournal) SandboxEnded(task string, ending sandbox.Ending) {
	j.note("sandbox-end", ending.Detail(task))
}

// tryKind really starts a sandbox, and where it can run jobs, runs vet-scan in it.
func (s *sandboxes) tryKind(ctx context.Context, kind string) (string, error) {
	opened, err := s.open(ctx, kind)
	if err != nil {
		return "", err
	}
	detail := fmt.Sprintf("%s started (%s; %s)", opened.Kind, opened.Detail(), opened.Strength())
	if opened.Kind == sandbox.MicroVM || opened.Kind == sandbox.Wasm {
		return detail, nil
	}
	helper, err := findHelper()
	if err != nil {
		return "", err
	}
	result, err := opened.Run(ctx, sandbox.Spec{
		Command: []string{sandbox.Helper, "ready"}, Dir: "/", Limits: s.policy.Limits.ForBuild(), Mounts: []sandbox.Mount{{Host: helper, Path: sandbox.Helper}},
	})
	if err == nil && !result.Succeeded() {
		err = fmt.Errorf("vet-scan %s inside it%s\n  next: build it with make build, which links it statically", result.Ending, safetext.Quote(result.Stderr, 3))
	}
	return detail, err
}
