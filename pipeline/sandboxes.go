package pipeline

import (
	"cmp"
	"context"
	"errors"

	"vet.invalid/vet/dynamic"
	"vet.invalid/vet/internal/files/workdir"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/pipeline/internal/journal"
	"vet.invalid/vet/policy"
	"vet.invalid/vet/reports"
)

// sandboxes chooses the kind of sandbox for each part of one submission, and logs each start and end.
type sandboxes struct {
	pool    *dynamic.Pool
	asked   string // the kind that the request names, if any
	journal *journal.Journal
}

func newSandboxes(p policy.Policy, asked string, work *workdir.Dir, log *journal.Journal) *sandboxes {
	choice := dynamic.Choice{
		Policy: p.Sandbox,
		Limits: p.Limits.ForServer(),
		Work:   func() (string, error) { return work.Path, nil },
	}
	return &sandboxes{pool: &dynamic.Pool{Choice: choice}, asked: asked, journal: log}
}

func (s *sandboxes) open(ctx context.Context, kind string) (*dynamic.Sandbox, error) {
	opened, err := s.pool.Open(ctx, kind)
	if err != nil {
		return nil, err
	}
	return opened.Logged(sandboxJournal{journal: s.journal, kind: opened.Kind}), nil
}

func (s *sandboxes) close() { s.pool.Close() }

// forServer returns the sandbox in which a program is watched, and what the report says of it.
func (s *sandboxes) forServer(
	ctx context.Context, program sandbox.Program,
) (*dynamic.Sandbox, *reports.Isolation, error) {
	kind, err := program.SandboxFor(s.asked)
	if err != nil {
		return nil, nil, err
	}
	server, err := s.open(ctx, kind)
	if err != nil {
		return nil, nil, err
	}
	jobs, err := s.forJobs(ctx)
	if err != nil {
		return nil, nil, err
	}
	isolation := &reports.Isolation{
		Strength: server.Strength(),
		Detail:   server.Detail(),
		Jobs:     jobs.Kind,
		Passed:   server.Passed,
	}
	return server, isolation, nil
}

// forJobs returns the sandbox for installs, builds and scans. Those are ordinary programs that write to folders of
// the host, so they run neither in the wasm sandbox nor in a microVM.
func (s *sandboxes) forJobs(ctx context.Context) (*dynamic.Sandbox, error) {
	asked := s.asked
	if asked == sandbox.Wasm {
		asked = ""
	}
	rules := s.pool.Choice.Policy
	opened, err := s.open(ctx, rules.KindWithFolders(asked))
	if err != nil && cmp.Or(asked, rules.Use) == sandbox.MicroVM {
		return nil, errors.Join(errors.New("beside a microVM, installs, builds and scans need gVisor"), err)
	}
	return opened, err
}

// Run runs an install, a build or a scan. It implements sandbox.Runner.
func (s *sandboxes) Run(ctx context.Context, spec sandbox.Spec) (sandbox.Result, error) {
	opened, err := s.forJobs(ctx)
	if err != nil {
		return sandbox.Result{}, err
	}
	return opened.Run(ctx, spec)
}

// openImageBuilder returns what builds Dockerfiles, unless jobs are to have a kernel of their own.
func (s *sandboxes) openImageBuilder(ctx context.Context) (sandbox.ImageBuilder, error) {
	jobs, err := s.forJobs(ctx)
	if err != nil {
		return nil, err
	}
	if jobs.Strength() == sandbox.OwnKernel {
		return nil, errors.New("its builder shares the host's kernel, which this submission's sandbox does not\n" +
			"  next: build it yourself, and submit the image as oci:REF")
	}
	opened, err := s.open(ctx, sandbox.Docker)
	if err != nil {
		return nil, err
	}
	return opened.ImageBuilder()
}

// sandboxJournal logs the starts and ends of one kind of sandbox. It implements sandbox.Journal.
type sandboxJournal struct {
	journal *journal.Journal
	kind    string
}

func (j sandboxJournal) SandboxStarted(task string, limits sandbox.Limits) {
	j.journal.Note("sandbox-start", map[string]any{"task": task, "sandbox": j.kind, "limits": limits})
}

func (j sandboxJournal) SandboxEnded(task string, ending sandbox.Ending) {
	j.journal.Note("sandbox-end", ending.Detail(task))
}
