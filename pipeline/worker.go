package pipeline

import (
	"context"
	"errors"
	"fmt"
	"io"

	"vet.invalid/vet/internal/files/workdir"
	"vet.invalid/vet/internal/network/confine"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/pinning"
	"vet.invalid/vet/pipeline/internal/journal"
	"vet.invalid/vet/policy"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
)

const maxErrorLength = 4000

// Perform does a task, and leaves its image and evidence in a store. What is wrong with the submission is told in
// the Outcome. An error means that the worker was interrupted or the store failed, and the task may be tried again.
func Perform(
	ctx context.Context, home Home, store registry.Blobs, task Task, upload io.Reader, progress func(string),
) (Outcome, error) {
	if task.Schema != taskSchema {
		const mismatch = "a worker that reads %s was given %q\n  next: upgrade the workers"
		return Outcome{Error: fmt.Sprintf(mismatch, taskSchema, task.Schema)}, nil
	}
	s := newSubmission(task.Request).following(task.Earlier)
	s.isBrief = task.Brief
	inForce := policy.Policy{Limits: task.Limits, Sandbox: task.Sandbox, Runtimes: task.Runtimes}
	w := worker{
		pipeline: &Pipeline{Home: home, Policy: inForce, Progress: progress, taskRoot: task.TrustedRoot},
		store:    store,
		journal:  journal.Keeping(task.Run, task.subject()),
	}
	outcome, err := w.perform(confine.To(ctx, task.Bounds), s, task, upload)
	if ctx.Err() != nil {
		return Outcome{}, ctx.Err()
	}
	var storeFailed storeError
	if errors.As(err, &storeFailed) {
		return Outcome{}, storeFailed.error
	}
	if err != nil {
		outcome = Outcome{Error: safetext.Clip(err.Error(), maxErrorLength)}
	}
	outcome.Events = w.journal.Kept()
	return outcome, nil
}

// storeError is a failure of the store, which says nothing about the submission.
type storeError struct{ error }

// worker does one task, with a pipeline that has no registry.
type worker struct {
	pipeline *Pipeline
	store    registry.Blobs
	journal  *journal.Journal
}

func (w worker) perform(ctx context.Context, s submission, task Task, upload io.Reader) (Outcome, error) {
	switch {
	case task.Step == stepAgain:
		return w.examineAgain(ctx, s, task.Old)
	case task.Upload != "":
		return w.examineUpload(ctx, s, task, upload)
	case task.Step == stepResolve:
		return w.resolve(ctx, s)
	}
	return w.examine(ctx, s)
}

// examine runs the first half of a submission, as a local one does, and stores the evidence for the second.
func (w worker) examine(ctx context.Context, s submission) (Outcome, error) {
	var outcome Outcome
	examineAndStore := func(e *examiner, s submission) (*reports.Report, error) {
		found, err := e.examine(ctx, s)
		if err != nil {
			return nil, err
		}
		if outcome, err = storeEvidence(w.store, found); err != nil {
			return nil, storeError{err}
		}
		return found.Report, nil
	}
	_, err := w.pipeline.withExaminer(ctx, s, w.journal, examineAndStore)
	return outcome, err
}

func (w worker) examineUpload(ctx context.Context, s submission, task Task, archive io.Reader) (Outcome, error) {
	dir, err := workdir.New(w.pipeline.Home.Work())
	if err != nil {
		return Outcome{}, err
	}
	defer dir.Close()
	into, err := dir.Sub("upload")
	if err != nil {
		return Outcome{}, err
	}
	s.uploadedAs = uploadSource(task)
	if s.Target, err = pinning.ReceiveUpload(archive, s.Target, into); err != nil {
		return Outcome{}, err
	}
	// The upload's files must be read. That is safe, because nothing in a folder can point at another folder.
	bounds := confine.Bounds{Hosts: task.Bounds.Hosts, Files: true}
	return w.examine(confine.To(ctx, bounds), s)
}

// uploadSource names the uploader, so that someone else's folder of the same name inherits nothing.
func uploadSource(task Task) string { return "upload:" + task.By + "/" + task.Request.Target }

func (w worker) resolve(ctx context.Context, s submission) (Outcome, error) {
	resolve := func(e *examiner, s submission) (*reports.Report, error) {
		resolved, err := e.resolveUpstream(ctx, s)
		return resolved.report, err
	}
	report, err := w.pipeline.withExaminer(ctx, s, w.journal, resolve)
	return Outcome{Report: report}, err
}

func (w worker) examineAgain(ctx context.Context, s submission, old *reports.Report) (Outcome, error) {
	image, err := w.store.Image(old.Digests.Image)
	if err != nil {
		return Outcome{}, storeError{err}
	}
	report, sbom, err := w.pipeline.examineStored(ctx, s, image, old, w.journal)
	if err != nil {
		return Outcome{}, err
	}
	digest, err := w.store.Put(sbom)
	if err != nil {
		return Outcome{}, storeError{err}
	}
	return Outcome{Report: report, SBOM: digest}, nil
}
