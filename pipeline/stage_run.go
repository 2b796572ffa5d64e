package pipeline

import (
	"context"
	"encoding/json"
	"time"

	"vet.invalid/vet/dynamic"
	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/internal/mcp/surface"
	"vet.invalid/vet/internal/network/oauth"
	"vet.invalid/vet/pipeline/internal/hosted"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/scanners"
)

// runResult is what running a server gave. Of a hosted server there is only its listing.
type runResult struct {
	observation *dynamic.Observation
	judgement   dynamic.Judgement // the findings, rights and gaps that the rules make of the observation
	launch      *launch.Plan      // as the run amended it, until the server started
	sandbox     string
	isolation   *reports.Isolation
	took        time.Duration
	unsupplied  string // why it was not run again with what it lacks
	abandoned   bool   // it ended early, for want of a program

	listing hosted.Listing
}

// run starts a server in a sandbox with no network, calls its tools, and records what it does.
func (e *examiner) run(ctx context.Context, pinned pinnedServer) (runResult, error) {
	if pinned.isHosted() {
		return e.listHosted(ctx, pinned)
	}
	watched, isolation, err := e.sandboxes.forServer(ctx, pinned.Program)
	if err != nil {
		return runResult{}, err
	}
	config := dynamic.Config{
		Program:    pinned.Program,
		Plan:       pinned.launch.Clone(),
		Examples:   pinned.Manifest.Examples,
		Replies:    pinned.Manifest.Replies,
		Seed:       pinned.seed,
		Limits:     e.limits.ForServer(),
		StartLimit: e.limits.Start.Duration(),
		CallLimit:  e.limits.Call.Duration(),
		PassBudget: e.limits.Pass.Duration(),
		Progress:   e.progress,
		Listed:     readAhead,

		SkipVariants: pinned.skipsVariants,
		Brief:        pinned.isBrief,
	}
	wasAbandoned := false
	if pinned.mayBeSupplied {
		config.WillRunAgain = func(complaints string) bool {
			wasAbandoned = len(pinned.missedPrograms(complaints)) > 0
			return wasAbandoned
		}
	}
	declared := dynamic.Declared{
		Name:        pinned.Name,
		Description: pinned.Description,
		Asked:       pinned.Manifest.Permissions,
	}
	began := time.Now()
	observation, err := watched.Observe(ctx, config, declared)
	took := e.journal.Phase("run", began)
	if err != nil {
		return runResult{}, err
	}
	observation.AddInstalls(pinned.builds...)
	e.progress("scanning its files") // which is all that can still be going on
	return runResult{
		observation: observation,
		judgement:   observation.Judge(),
		launch:      config.Plan,
		sandbox:     watched.Kind,
		isolation:   isolation,
		took:        took,
		abandoned:   wasAbandoned,
	}, nil
}

// readAhead has the text model read a listing in the background. It remembers what it has read, so the report need
// not wait for that.
func readAhead(advertised json.RawMessage) {
	go scanners.Text([]surface.Speech{{JSON: advertised, Advertised: true}}, reports.StageDynamic)
}

func (e *examiner) listHosted(ctx context.Context, pinned pinnedServer) (runResult, error) {
	e.progress("listing the remote server")
	var logins oauth.Store // which has none
	if pinned.mayUseSignIn {
		logins = oauth.StoreIn(string(e.home))
	}
	listing, err := hosted.List(ctx, hosted.Server{
		URL:        pinned.Remote,
		Headers:    pinned.headers,
		Described:  pinned.Manifest.Headers,
		Logins:     logins,
		StartLimit: e.limits.Start.Duration(),
		CallLimit:  e.limits.Call.Duration(),
	})
	return runResult{launch: pinned.launch, listing: listing}, err
}
