package pipeline

import (
	"context"
	"slices"

	"vet.invalid/vet/internal/config/runtimes"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/pinning"
	"vet.invalid/vet/reports"
)

// maxSupplies bounds how often a server is examined again. It may miss a browser only once it has a newer Node.js.
const maxSupplies = 2

// runtimeRequest returns what a submission asks of its runtime, and what its lock or its approved entry had.
func (s submission) runtimeRequest() runtimes.Request {
	asked, _ := runtimes.Parse(s.Runtime) // Check has read it
	request := runtimes.Request{Asked: asked, Missed: s.lacks.programs, NodeRange: s.lacks.nodeRange}
	switch {
	case s.earlier != nil:
		request.Kept = s.earlier.Kept()
		request.Missed = slices.Concat(s.earlier.Missed, request.Missed)
	case s.lock != nil:
		request.Kept = s.lock.Kept()
	}
	if request.NodeRange != "" {
		request.Kept = runtimes.Kept{} // it does not start on that
	}
	return request
}

// lacks is what runs of a server have shown it to be without.
type lacks struct {
	programs  []string
	extras    []string // of a Python package
	nodeRange string   // the versions of Node.js that it might start on
}

// supplyWhatItLacks examines a server again if it missed a well-known program, an extra or a newer Node.js. It
// returns the examination that counts, and the submission that gives it.
func (e *examiner) supplyWhatItLacks(ctx context.Context, s submission, current examination) (submission, examination) {
	for range maxSupplies {
		supplied, isLacking := withLacksOf(s, current)
		if !isLacking {
			break
		}
		next, err := e.examineAgain(ctx, supplied)
		if err != nil {
			current.seen.unsupplied = "what it lacks could not be supplied: " + safetext.Clip(err.Error(), 600)
			current.report.Coverage.AddGaps(current.seen.unsuppliedGaps()...)
			break
		}
		if !isWorthKeeping(s, current, next) {
			break
		}
		keepGraveFindings(next.report, current.report)
		s = supplied
		current = next
	}
	return s, current
}

// withLacksOf returns a submission that supplies what an examination found lacking, and whether there is any such
// thing. A run that showed malice stands as it is.
func withLacksOf(s submission, examined examination) (supplied submission, isLacking bool) {
	pinned := examined.pinned
	report := examined.report
	if pinned.RuntimeOrigin == "" || showedMalice(report) {
		return s, false
	}
	printed, replied := examined.seen.observation.Complaints()
	complaints := printed + "\n" + replied
	if missed := pinned.missedPrograms(complaints); len(missed) > 0 {
		s.lacks.programs = slices.Concat(s.lacks.programs, missed)
		isLacking = true
	}
	if extras := pinned.LikelyExtras(complaints); len(extras) > 0 && !healthOf(examined).isSound() {
		s.lacks.extras = extras
		isLacking = true
	}
	isFreeToMove := s.Runtime == "" && pinned.Manifest.Runtime == ""
	if report.Digests.Surface == "" && isFreeToMove {
		if newer := pinned.NewerNodeRange(complaints); newer != "" {
			s.lacks.nodeRange = newer
			isLacking = true
		}
	}
	return s, isLacking
}

// missedPrograms returns the well-known programs that a server complains of, and does not have.
func (p pinnedServer) missedPrograms(complaints string) []string {
	return slices.DeleteFunc(runtimes.MissedIn(complaints), p.HasProgram)
}

// onTrial returns a server whose run may end as soon as it is seen to lack a program.
func onTrial(pinned pinnedServer) pinnedServer {
	pinned.mayBeSupplied = pinned.RuntimeOrigin != ""
	return pinned
}

// finishIfAbandoned examines a server in full as it is, if its run ended early and it then got nothing after all.
func (e *examiner) finishIfAbandoned(ctx context.Context, s submission, first examination) (examination, error) {
	if !first.seen.abandoned || showedMalice(first.report) {
		return first, nil
	}
	whole, err := e.examineAgain(ctx, s)
	if err != nil {
		return examination{}, err
	}
	whole.seen.unsupplied = first.seen.unsupplied
	whole.report.Coverage.AddGaps(whole.seen.unsuppliedGaps()...)
	keepGraveFindings(whole.report, first.report)
	return whole, nil
}

// unsuppliedGaps returns the gap for what a server lacks and could not be given, if there is any.
func (r runResult) unsuppliedGaps() []reports.Gap {
	if r.unsupplied == "" {
		return nil
	}
	return reports.GapsOf(reports.GapRuntime, r.unsupplied)
}

// isWorthKeeping reports whether an examination with more supplied takes the place of the one before.
func isWorthKeeping(s submission, before, after examination) bool {
	if len(graveFindings(after.report)) > len(graveFindings(before.report)) || showedMalice(after.report) {
		return true
	}
	if s.lock != nil && fitsLock(s.lock, before) && !fitsLock(s.lock, after) {
		return false // the lock was made without it
	}
	// One that now fails only on its dependencies is next tried with older ones.
	getsFurther := before.report.Digests.Surface == "" && needsOlderDependencies(after.report)
	return after.report.Digests.Surface != "" || getsFurther
}

func fitsLock(lock *pinning.Lock, examined examination) bool {
	actual := pinning.LockOf(examined.report, examined.pinned.Manifest.Source)
	return examined.report.Digests.Surface != "" && len(lock.Check(actual)) == 0
}
