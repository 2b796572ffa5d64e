package pipeline

import (
	"context"

	"vet.invalid/vet/internal/network/confine"
	"vet.invalid/vet/policy"
	"vet.invalid/vet/reports"
)

// Submit vets a target, and stores the result if the pipeline has a registry.
func (p *Pipeline) Submit(ctx context.Context, request Request) (*reports.Report, error) {
	ctx = confine.ForOwnUser(ctx)
	vet := func(e *examiner, s submission) (*reports.Report, error) {
		found, err := e.examine(ctx, s)
		if err != nil {
			return nil, err
		}
		_, err = p.conclude(ctx, found)
		return found.Report, err
	}
	s := newSubmission(request)
	return p.withExaminer(ctx, s, p.newJournal(s.shownTarget), vet)
}

// examine is the first half of a submission: all that touches the server. It needs no registry and no key,
// so in the service a worker runs it.
func (e *examiner) examine(ctx context.Context, s submission) (evidence, error) {
	pinned, err := e.pin(ctx, s)
	if err != nil {
		return evidence{}, err
	}
	read, seen, err := sideBySide(ctx, onTrial(pinned), e.scan, e.run)
	if err != nil {
		return evidence{}, err
	}
	report := assemble(s, pinned, read, seen)
	return e.gather(ctx, s, examination{pinned, read, seen, report})
}

// conclude is the second half: policy gives the verdict, and the registry records it and signs a pass.
// It returns the new entry's id, or zero if nothing was stored.
func (p *Pipeline) conclude(ctx context.Context, found evidence) (int64, error) {
	predecessor, err := p.compare(ctx, found)
	if err != nil {
		return 0, err
	}
	circumstances := policy.Circumstances{
		Predecessor:    predecessor,
		FromRescan:     found.fromRescan,
		FromReader:     found.fromReader,
		RefusedForLock: p.isRefusedForItsLock(found),
	}
	judge := func(report *reports.Report) { p.Policy.JudgeSubmission(report, circumstances) }
	return p.record(ctx, found, judge)
}
