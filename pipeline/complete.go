package pipeline

import (
	"context"
	"slices"
	"time"

	"vet.invalid/vet/dynamic"
	"vet.invalid/vet/pinning"
)

// completeIfNeeded examines a server again if it needs more than unpacking: the output of its install scripts, or
// shared libraries. The new image takes the first one's place only if it was needed. Either way, all that the
// scripts did is judged.
func (e *examiner) completeIfNeeded(ctx context.Context, s submission, first examination) (examination, error) {
	if first.pinned.isHosted() || showedMalice(first.report) {
		return first, nil
	}
	before := healthOf(first)
	if before.isSound() {
		return first, nil
	}
	began := time.Now()
	builds := e.newBuildWatcher(s)
	options := e.pinningOptions(s)
	options.Watcher = builds
	completion, err := pinning.Complete(ctx, first.pinned.Pinned, before.lack(), options)
	if err != nil {
		return examination{}, err
	}
	took := time.Since(began)

	chosen := first
	var added []string
	if completion.Pinned != nil {
		second, err := e.examineCompleted(ctx, s, first, completion.Pinned)
		if err != nil {
			return examination{}, err
		}
		if completion.Needed || healthOf(second).showsMoreThan(before) {
			chosen = second
			added = completion.Added
		}
	}
	if len(added) > 0 || len(builds.seen) > 0 {
		chosen.pinned.took += took
		chosen = withBuilds(s, chosen, builds.seen)
		chosen.report.Launch.Inferred = slices.Concat(chosen.report.Launch.Inferred, notesOf(first), added)
		keepGraveFindings(chosen.report, first.report)
	}
	chosen.report.Coverage.AddGaps(completion.Gaps...)
	if !healthOf(chosen).isSound() {
		chosen.report.Coverage.AddGaps(completion.Suspects...)
	}
	return chosen, nil
}

// examineCompleted scans and runs the image that a server has once it is complete. Scripts can hide their own
// tracks, so what the first examination saw of them, and read in the files, is carried over.
func (e *examiner) examineCompleted(
	ctx context.Context, s submission, first examination, completed *pinning.Pinned,
) (examination, error) {
	digest, err := completed.Image.Digest()
	if err != nil {
		return examination{}, err
	}
	pinned := first.pinned
	pinned.Pinned = completed
	pinned.imageDigest = digest.String()

	withoutScripts := *completed
	withoutScripts.Scripts = nil
	toRun := pinned
	toRun.Pinned = &withoutScripts
	toRun.builds = []*dynamic.Observation{first.seen.observation}
	read, seen, err := sideBySide(ctx, toRun, e.scan, e.run)
	if err != nil {
		return examination{}, err
	}
	read.Findings = appendMissing(read.Findings, first.read.Findings, isSameFinding)
	read.Gaps = appendMissing(read.Gaps, first.read.Gaps, func(a, b string) bool { return a == b })
	return examination{pinned, read, seen, assemble(s, pinned, read, seen)}, nil
}

// withBuilds judges an examination again, together with what some scripts did.
func withBuilds(s submission, examined examination, builds []*dynamic.Observation) examination {
	examined.seen.observation.AddInstalls(builds...)
	examined.seen.judgement = examined.seen.observation.Judge()
	examined.report = assemble(s, examined.pinned, examined.read, examined.seen)
	return examined
}

// notesOf returns what was added to the inferences in an examination's report after it had been assembled.
func notesOf(examined examination) []string {
	return slices.DeleteFunc(slices.Clone(examined.report.Launch.Inferred), func(note string) bool {
		return slices.Contains(examined.seen.launch.Inferred, note)
	})
}
