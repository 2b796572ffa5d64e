package pipeline

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"vet.invalid/vet/internal/config/recipe"
	"vet.invalid/vet/internal/files/workdir"
	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/internal/network/confine"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/pinning"
	"vet.invalid/vet/policy"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
)

const taskSchema = "vet.task/v1"

// Step says how much a Task is to do.
type Step string

// The steps.
const (
	StepVet     Step = "vet"
	StepResolve Step = "resolve" // only pin it, or list a remote server
	StepAgain   Step = "again"   // run a stored image
)

// Task is the part of vetting that touches the submission. It needs no registry and no key, so a worker can do it.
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
	Bounds  confine.Bounds
}

// Outcome is what a worker made of a Task. It has no verdict.
type Outcome struct {
	Report              *reports.Report
	Description         string
	Stale               bool
	SBOM, Trace, Recipe string // the digests of blobs
	Events              []registry.Event
	Error               string
}

// NewTask returns the task of vetting a request, with no credential in it.
func (p *Pipeline) NewTask(request Request) Task {
	request.Env, request.Args = launch.Scrub(request.Env, request.Args)
	return Task{Schema: taskSchema, Step: StepVet, Run: newRun(), Request: request, Earlier: request.earlier, Limits: p.Policy.Limits}
}

func newRun() string { return strings.ToLower(rand.Text()) }

// Perform does a task, and leaves its image and evidence in a store. It fails only if it was interrupted or the store did; the task may then be tried again.
func Perform(ctx context.Context, home Home, store registry.Blobs, task Task, upload io.Reader, progress func(string)) (outcome Outcome, err error) {
	if task.Schema != taskSchema {
		return Outcome{Error: fmt.Sprintf("a worker that reads %s was given %q\n  next: upgrade the workers", taskSchema, task.Schema)}, nil
	}
	p := &Pipeline{Home: home, Policy: policy.Policy{Limits: task.Limits}, Progress: progress}
	task.Request.earlier = task.Earlier
	s := p.newSubmission(task.Request)
	s.journal.run, s.journal.keep = task.Run, true
	var storeErr error
	keep := func(*submission) error {
		found, err := s.gather()
		if err == nil {
			outcome, storeErr = found.leaveIn(store)
		}
		return err
	}
	switch bounded := confine.To(ctx, task.Bounds); {
	case task.Step == StepAgain:
		var image v1.Image
		if image, storeErr = store.Image(task.Old.Digests.Image); storeErr == nil {
			err = s.runAgain(bounded, task.Old, image)
			outcome.Report = s.report
		}
		if err == nil && storeErr == nil {
			outcome.SBOM, storeErr = store.Put(s.files.SBOM)
		}
	case task.Upload != "":
		err = s.withUpload(ctx, upload, task, keep)
	case task.Step == StepResolve:
		_, err = s.process(bounded, func(s *submission) error { return s.resolve(bounded) })
		outcome.Report = s.report
	default:
		_, err = s.process(bounded, func(s *submission) error { return s.examineThen(bounded, keep) })
	}
	if outcome.Events = s.journal.waiting; err != nil {
		outcome.Error = safetext.Clip(err.Error(), 4000)
	}
	return outcome, cmp.Or(ctx.Err(), storeErr)
}

func (s *submission) withUpload(ctx context.Context, archive io.Reader, task Task, keep func(*submission) error) error {
	dir, err := workdir.New(s.Home.Work())
	if err != nil {
		return err
	}
	defer dir.Close()
	into, err := dir.Sub("upload")
	if err != nil {
		return err
	}
	// The source is the uploader's, so that another's folder of the same name inherits nothing.
	s.uploadedAs = "upload:" + task.By + "/" + s.Target
	if s.Target, err = pinning.ReceiveUpload(archive, s.Target, into); err != nil {
		return err
	}
	ctx = confine.To(ctx, confine.Bounds{Hosts: task.Bounds.Hosts, Files: true}) // nothing in a folder can point at another
	_, err = s.process(ctx, func(s *submission) error { return s.examineThen(ctx, keep) })
	return err
}

func (e evidence) leaveIn(store registry.Blobs) (o Outcome, err error) {
	o = Outcome{Report: e.Report, Description: e.Description, Stale: e.stale}
	_, err = store.PutImage(e.Image)
	for digest, content := range map[*string][]byte{&o.SBOM: e.SBOM, &o.Trace: e.Trace, &o.Recipe: e.Recipe} {
		if len(content) > 0 && err == nil {
			*digest, err = store.Put(content)
		}
	}
	return o, err
}

// Conclude judges and stores what a worker found. Doing so twice for one task stores it once.
// id is zero if nothing was stored, as for a task that failed or whose lock is stale.
func (p *Pipeline) Conclude(ctx context.Context, task Task, o Outcome) (id int64, err error) {
	if o.Error != "" {
		return 0, p.Registry.Log(ctx, o.Events...)
	}
	_, store := p.Registry.Stores()
	found := evidence{stale: o.Stale, Submission: registry.Submission{Report: o.Report, Description: o.Description, Run: task.Run, Events: o.Events}}
	found.Image, err = store.Image(o.Report.Digests.Image)
	for content, digest := range map[*[]byte]string{&found.SBOM: o.SBOM, &found.Trace: o.Trace, &found.Recipe: o.Recipe} {
		if digest != "" && err == nil {
			*content, err = store.Get(digest)
		}
	}
	if err != nil {
		return 0, err
	}
	return p.conclude(ctx, found, task.Earlier != nil)
}

// delegate has a worker do a task that stores no entry.
func (p *Pipeline) delegate(ctx context.Context, task Task) (Outcome, error) {
	o, err := p.Workers(ctx, task)
	if err == nil {
		err = p.Registry.Log(ctx, o.Events...)
	}
	if err == nil && o.Error != "" {
		err = errors.New(o.Error)
	}
	return o, err
}
