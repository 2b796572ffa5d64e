package pipeline

import (
	"context"

	"vet.invalid/vet/reports"
)

// worthVetting says whether a target that has only been resolved is to be vetted in full.
type worthVetting func(resolved *reports.Report) (bool, error)

// vetCandidate resolves what an approved entry's upstream now offers. If wanted says so, that is vetted and stored,
// but never signed, and the report has a status. Otherwise the report holds only what resolving gave.
func (p *Pipeline) vetCandidate(ctx context.Context, s submission, wanted worthVetting) (*reports.Report, error) {
	if p.Workers != nil {
		return p.vetCandidateByWorker(ctx, s, wanted)
	}
	vet := func(e *examiner, s submission) (*reports.Report, error) {
		resolved, err := e.resolveUpstream(ctx, s)
		if err != nil {
			return nil, err
		}
		if isWanted, err := wanted(resolved.report); err != nil || !isWanted {
			return resolved.report, err
		}
		found, err := e.examineResolved(ctx, s, resolved)
		if err != nil {
			return nil, err
		}
		_, err = p.conclude(ctx, found)
		return found.Report, err
	}
	return p.withExaminer(ctx, s, p.newJournal(s.shownTarget), vet)
}

func (p *Pipeline) vetCandidateByWorker(
	ctx context.Context, s submission, wanted worthVetting,
) (*reports.Report, error) {
	resolved, err := p.delegate(ctx, p.newRescanTask(s, stepResolve))
	if err != nil {
		return nil, err
	}
	if isWanted, err := wanted(resolved.Report); err != nil || !isWanted {
		return resolved.Report, err
	}
	task := p.newRescanTask(s, stepVet)
	outcome, err := p.Workers(ctx, task)
	if err != nil {
		return nil, err
	}
	if _, err := p.Conclude(ctx, task, outcome); err != nil {
		return nil, err
	}
	return outcome.Report, outcome.failure()
}

// resolve does as little as tells whether a target has changed: it pins it and, if it is hosted, lists it.
func (e *examiner) resolve(ctx context.Context, s submission) (examination, error) {
	pinned, err := e.pin(ctx, s)
	if err != nil {
		return examination{}, err
	}
	if !pinned.isHosted() {
		return examination{pinned: pinned, report: newReport(s, pinned)}, nil
	}
	seen, err := e.listHosted(ctx, pinned)
	if err != nil {
		return examination{}, err
	}
	return examination{pinned: pinned, seen: seen, report: assemble(s, pinned, scanResult{}, seen)}, nil
}

// resolveUpstream is resolve for a re-scan, whose audit log tells what the upstream gave.
func (e *examiner) resolveUpstream(ctx context.Context, s submission) (examination, error) {
	resolved, err := e.resolve(ctx, s)
	if err != nil {
		return examination{}, err
	}
	e.journal.Note("resolved", map[string]any{"source": resolved.report.Digests.Source, "ms": e.elapsed()})
	return resolved, e.journal.Flush()
}

// examineResolved does the rest of examine for a target that has been resolved.
func (e *examiner) examineResolved(ctx context.Context, s submission, resolved examination) (evidence, error) {
	pinned := resolved.pinned
	if pinned.isHosted() {
		return e.gather(ctx, s, resolved) // its listing is all that there is to see
	}
	read, seen, err := sideBySide(ctx, pinned, e.scan, e.run)
	if err != nil {
		return evidence{}, err
	}
	report := assemble(s, pinned, read, seen)
	return e.gather(ctx, s, examination{pinned, read, seen, report})
}
