package pipeline

import (
	"cmp"
	"context"
	"time"

	"vet.invalid/vet/internal/config/runtimes"
	"vet.invalid/vet/internal/files/workdir"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/pipeline/internal/journal"
	"vet.invalid/vet/policy"
	"vet.invalid/vet/reports"
)

// examiner holds what the stages of one submission work with. It holds none of their results.
type examiner struct {
	home      Home
	cache     string
	helper    string // the path of vet-scan
	limits    policy.Limits
	sources   runtimes.Sources
	sigstore  *givenRoot
	progress  func(step string)
	journal   *journal.Journal
	work      *workdir.Dir
	sandboxes *sandboxes
	began     time.Time
}

func (p *Pipeline) newJournal(subject string) *journal.Journal {
	if p.Registry == nil {
		return journal.Discarding()
	}
	return journal.Writing(p.Registry, subject)
}

// openExaminer makes a temporary folder for a request. The caller closes the examiner.
func (p *Pipeline) openExaminer(ctx context.Context, request Request, log *journal.Journal) (*examiner, error) {
	began := time.Now()
	helper, err := findHelper()
	if err != nil {
		return nil, err
	}
	workHome := cmp.Or(p.scratch, p.Home)
	work, err := workdir.New(workHome.Work())
	if err != nil {
		return nil, err
	}
	inForce := p.Policy
	if request.OwnKernel {
		inForce.Sandbox.Minimum = sandbox.OwnKernel
	}
	e := &examiner{
		home:      p.Home,
		cache:     workHome.Cache(),
		helper:    helper,
		limits:    p.Policy.Limits,
		sources:   p.Policy.Runtimes,
		sigstore:  p.trustedRoot(),
		progress:  p.Progress,
		journal:   log,
		work:      work,
		sandboxes: newSandboxes(inForce, request.Sandbox, work, log),
		began:     began,
	}
	// A sandbox that was asked for by name is opened now, so that its absence is not found after a long build.
	if request.Sandbox != "" && request.Sandbox != sandbox.Auto {
		e.progress("starting the " + request.Sandbox + " sandbox")
		if _, err := e.sandboxes.open(ctx, request.Sandbox); err != nil {
			e.close()
			return nil, err
		}
	}
	return e, nil
}

func (e *examiner) close() {
	e.sandboxes.close()
	e.work.Close()
}

// elapsed returns the milliseconds since the submission began.
func (e *examiner) elapsed() int64 { return time.Since(e.began).Milliseconds() }

// withExaminer checks a submission and hands it to work. The audit log is told of its start, and of any failure.
func (p *Pipeline) withExaminer(
	ctx context.Context, s submission, log *journal.Journal, work func(*examiner, submission) (*reports.Report, error),
) (*reports.Report, error) {
	s, err := s.checked(ctx)
	if err != nil {
		return nil, err
	}
	e, err := p.openExaminer(ctx, s.Request, log)
	if err != nil {
		return nil, err
	}
	defer e.close()

	log.Note("submitted", map[string]any{"seed": s.Seed})
	if err := log.Flush(); err != nil {
		return nil, err
	}
	report, err := work(e, s)
	if ctx.Err() != nil {
		err = ctx.Err()
	}
	// What was stored, and perhaps signed, is reported even if the user has since interrupted.
	isStored := report != nil && report.Status != ""
	if err != nil && !isStored {
		log.Note("failed", map[string]any{"error": safetext.Clip(err.Error(), 500), "ms": e.elapsed()})
		return nil, err
	}
	report.Timings["total"] = e.elapsed()
	return report, nil
}
