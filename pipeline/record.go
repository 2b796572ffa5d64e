package pipeline

import (
	"context"

	"vet.invalid/vet/pinning"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/scanners"
)

// isRefusedForItsLock reports whether a submission is turned away without being stored, so that it can be made
// again with a new lock. With a registry, one that has other blocking findings is stored all the same:
// a stale lock must not keep a hostile server off the record.
func (p *Pipeline) isRefusedForItsLock(found evidence) bool {
	if !found.staleLock {
		return false
	}
	return p.Registry == nil || len(p.Policy.Blocking(found.Report.Findings)) <= 1
}

// record stores a submission, and returns its entry's id. A dry run, and a submission that is refused for its lock,
// are only judged.
//
// The registry calls judge itself, inside the transaction that signs. Otherwise a revocation or a waiver could land
// between the verdict and the signature.
func (p *Pipeline) record(ctx context.Context, found evidence, judge func(*reports.Report)) (int64, error) {
	if p.Registry == nil {
		judge(found.Report)
		return 0, nil
	}
	if p.isRefusedForItsLock(found) {
		judge(found.Report)
		failure := registry.Event{
			Kind:    "failed",
			Subject: found.Report.Target,
			Run:     found.Run,
			Detail:  map[string]any{"error": "its " + pinning.LockName + " is stale"},
		}
		return 0, p.Registry.Log(ctx, append(found.Events, failure)...)
	}
	p.Progress("recording the result")
	found.Keys = scanners.NameKeys(found.Report)
	submitter := p.Registry.Actor()
	if found.fromRescan {
		// Whoever starts a re-scan does not choose what it finds, and so may decide on that.
		submitter = "a re-scan by " + submitter
	}
	return p.Registry.As(submitter).Add(ctx, found.Submission, judge)
}
