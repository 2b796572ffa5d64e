package pipeline

import (
	"context"
	"encoding/json"

	"vet.invalid/vet/dynamic"
	"vet.invalid/vet/internal/config/recipe"
	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
)

// examination is the result of each stage, and the report that was assembled from them.
type examination struct {
	pinned pinnedServer
	read   scanResult
	seen   runResult
	report *reports.Report
}

// evidence is an examination in the form that is stored. It passes from the first half of a submission to the second.
type evidence struct {
	registry.Submission
	run        *dynamic.Observation // nil for a hosted server
	staleLock  bool                 // the folder's vet.lock does not describe what was examined
	fromRescan bool                 // a re-scan found it upstream, and no one submitted it
	fromReader bool
}

// gather turns an examination into evidence. First it examines a Python package again, if that needs older
// dependencies, and likewise a server that needs its install scripts. Then it checks or writes the folder's lock,
// and encodes the result for the registry.
func (e *examiner) gather(ctx context.Context, s submission, examined examination) (evidence, error) {
	s, examined = e.supplyWhatItLacks(ctx, s, examined)
	if err := ctx.Err(); err != nil {
		return evidence{}, err
	}
	examined, err := e.finishIfAbandoned(ctx, s, examined)
	if err != nil {
		return evidence{}, err
	}
	if needsOlderDependencies(examined.report) {
		examined = e.retryAsReleased(ctx, s, examined)
		if err := ctx.Err(); err != nil {
			return evidence{}, err
		}
	}
	examined, err = e.completeIfNeeded(ctx, s, examined)
	if err != nil {
		return evidence{}, err
	}
	staleLock, err := settleLock(s, examined)
	if err != nil {
		return evidence{}, err
	}
	trace, err := e.keepTrace(examined.seen)
	if err != nil {
		return evidence{}, err
	}
	encodedRecipe, err := recipeOf(s, examined).Encode()
	if err != nil {
		return evidence{}, err
	}
	// What could not be logged must not be signed.
	if err := e.journal.Flush(); err != nil {
		return evidence{}, err
	}
	examined.report.Timings["total"] = e.elapsed()
	return evidence{
		Submission: registry.Submission{
			Report:      examined.report,
			Image:       examined.pinned.Image,
			SBOM:        examined.read.SBOM,
			Trace:       trace,
			Recipe:      encodedRecipe,
			Description: examined.pinned.Description,
			Run:         e.journal.Run(),
		},
		run:        examined.seen.observation,
		staleLock:  staleLock,
		fromRescan: s.earlier != nil,
		fromReader: s.FromReader,
	}, nil
}

// keepTrace logs what a run was kept from doing, and returns the run's trace.
// A dry run stores neither, so it is spared the work.
func (e *examiner) keepTrace(seen runResult) ([]byte, error) {
	if seen.observation == nil || e.journal.Discards() {
		return nil, nil
	}
	e.logBlocked(seen)
	return json.Marshal(seen.observation)
}

func (e *examiner) logBlocked(seen runResult) {
	for _, attempt := range seen.observation.Blocked() {
		detail := map[string]any{"attempt": attempt.What, "tool": attempt.Tool, "times": attempt.Times}
		e.journal.Queue("blocked", detail)
	}
}

// recipeOf returns what a re-scan will need to run the image again, and to fetch its source again.
func recipeOf(s submission, examined examination) recipe.Recipe {
	pinned := examined.pinned
	plan := examined.seen.launch
	env, args := givenSettings(s.Request, plan)
	r := recipe.Recipe{
		Same:        launch.WithoutCredentials(pinned.Same),
		Latest:      pinned.Latest,
		Manifest:    plan.Scrubbed(pinned.Manifest),
		Env:         env,
		Args:        args,
		AsReleased:  pinned.asReleased,
		Name:        pinned.Name,
		Description: pinned.Description,
		Program:     pinned.Program,
		Shapes:      plan.Shapes,
		Launchers:   examined.seen.judgement.Launchers,
	}
	r.RuntimeOrigin = pinned.RuntimeOrigin
	r.Missed = s.runtimeRequest().Missed
	r.Program.Command = plan.Command
	if s.isUpload(pinned.Pinned) {
		r.Same = "" // an upload cannot be fetched again
	}
	return r
}
