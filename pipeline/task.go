package pipeline

import (
	"context"
	"errors"

	"vet.invalid/vet/internal/config/recipe"
	"vet.invalid/vet/internal/config/runtimes"
	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/internal/network/confine"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/pipeline/internal/journal"
	"vet.invalid/vet/policy"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
)

const taskSchema = "vet.task/v1"

// Step says how much of a submission a Task does.
type Step string

const (
	stepVet     Step = "vet"     // pin, scan and run a target
	stepResolve Step = "resolve" // only pin it, or list a hosted server
	stepAgain   Step = "again"   // scan and run a stored image
)

// Task is the half of a submission that touches the server, in the form in which the service hands it to a worker.
type Task struct {
	Schema  string
	Step    Step
	Run     string
	Request Request
	Upload  string          // the id of an archive that holds the target
	By      string          // who uploaded it
	Earlier *recipe.Recipe  // of the entry that is run again, or whose upstream this is
	Old     *reports.Report // of the entry that is run again
	Limits  policy.Limits
	Sandbox sandbox.Policy
	Bounds  confine.Bounds

	Runtimes    runtimes.Sources
	TrustedRoot *givenRoot `json:",omitempty"`
	Brief       bool       `json:",omitempty"` // the entry is run through the first scenario only
}

// Outcome is what a worker made of a Task. It has no verdict.
type Outcome struct {
	Report              *reports.Report
	Description         string
	Stale               bool   // the folder's vet.lock is stale
	SBOM, Trace, Recipe string // the digests of blobs
	Events              []registry.Event
	Error               string
}

// NewTask returns the task of vetting a request, with no credential in it.
func (p *Pipeline) NewTask(request Request) Task {
	request.Env, request.Args = launch.Scrub(request.Env, request.Args)
	return Task{
		Schema:   taskSchema,
		Step:     stepVet,
		Run:      journal.NewRun(),
		Request:  request,
		Limits:   p.Policy.Limits,
		Sandbox:  p.Policy.Sandbox,
		Runtimes: p.Policy.Runtimes,

		TrustedRoot: p.trustedRoot(),
	}
}

// newRescanTask returns a task for one step of a re-scan.
func (p *Pipeline) newRescanTask(s submission, step Step) Task {
	task := p.NewTask(s.Request)
	task.Step = step
	task.Earlier = s.earlier
	task.Brief = s.isBrief
	return task
}

// Conclude judges and stores what a worker found. Doing so twice for one task stores it once.
// It returns the entry's id, or zero if nothing was stored, as for a task that failed or whose lock is stale.
// The error is a registry.Mistake if the outcome cannot be of the task, and then no second try would help.
func (p *Pipeline) Conclude(ctx context.Context, task Task, outcome Outcome) (int64, error) {
	outcome, err := outcome.checked(task)
	if err != nil {
		return 0, err
	}
	if outcome.Error != "" {
		return 0, p.Registry.Log(ctx, outcome.Events...)
	}
	_, store := p.Registry.Stores()
	found, err := loadEvidence(store, task, outcome)
	if err != nil {
		return 0, err
	}
	holdToEvidence(found.Report, found.Trace)
	if len(p.Policy.Text.Rules) > 0 {
		found.run = observationIn(found.Trace)
	}
	return p.conclude(ctx, found)
}

// storeEvidence leaves the image and the larger parts of the evidence in the store, where loadEvidence finds them.
func storeEvidence(store registry.Blobs, found evidence) (Outcome, error) {
	outcome := Outcome{Report: found.Report, Description: found.Description, Stale: found.staleLock}
	_, err := store.PutImage(found.Image)
	if err != nil {
		return outcome, err
	}
	if outcome.SBOM, err = putUnlessEmpty(store, found.SBOM); err != nil {
		return outcome, err
	}
	if outcome.Trace, err = putUnlessEmpty(store, found.Trace); err != nil {
		return outcome, err
	}
	outcome.Recipe, err = putUnlessEmpty(store, found.Recipe)
	return outcome, err
}

func loadEvidence(store registry.Blobs, task Task, outcome Outcome) (evidence, error) {
	image, err := store.Image(outcome.Report.Digests.Image)
	if err != nil {
		return evidence{}, err
	}
	found := evidence{
		Submission: registry.Submission{
			Report:      outcome.Report,
			Image:       image,
			Description: outcome.Description,
			Run:         task.Run,
			Events:      outcome.Events,
		},
		staleLock:  outcome.Stale,
		fromRescan: task.Earlier != nil,
		fromReader: task.Request.FromReader,
	}
	if found.SBOM, err = getUnlessEmpty(store, outcome.SBOM); err != nil {
		return evidence{}, err
	}
	if found.Trace, err = getUnlessEmpty(store, outcome.Trace); err != nil {
		return evidence{}, err
	}
	found.Recipe, err = getUnlessEmpty(store, outcome.Recipe)
	return found, err
}

func putUnlessEmpty(store registry.Blobs, content []byte) (digest string, err error) {
	if len(content) == 0 {
		return "", nil
	}
	return store.Put(content)
}

func getUnlessEmpty(store registry.Blobs, digest string) ([]byte, error) {
	if digest == "" {
		return nil, nil
	}
	return store.Get(digest)
}

// delegate has a worker do a task that stores no entry, and logs the worker's events.
func (p *Pipeline) delegate(ctx context.Context, task Task) (Outcome, error) {
	outcome, err := p.Workers(ctx, task)
	if err != nil {
		return Outcome{}, err
	}
	if outcome, err = outcome.checked(task); err != nil {
		return Outcome{}, err
	}
	if err := p.Registry.Log(ctx, outcome.Events...); err != nil {
		return Outcome{}, err
	}
	return outcome, outcome.failure()
}

func (o Outcome) failure() error {
	if o.Error == "" {
		return nil
	}
	return errors.New(o.Error)
}
