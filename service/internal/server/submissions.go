package server

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/dustin/go-humanize"

	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/internal/network/confine"
	"vet.invalid/vet/pipeline"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/service/internal/access"
	"vet.invalid/vet/service/internal/jobs"
	"vet.invalid/vet/service/internal/operations"
	"vet.invalid/vet/service/internal/wire"
)

const (
	maxQueuedForUser  = 500
	maxWaitingUploads = 4 // of the largest size, for each user
	maxRequestText    = 64 << 10
)

func (s *Service) upload(c *call, _ none) (wire.Upload, error) {
	id, err := s.queue.Upload(c.Context(), c.User, c.Body, maxWaitingUploads*int64(s.MaxUpload))
	if isTooLarge(err) {
		reason := "an upload may have at most " + humanize.IBytes(uint64(s.MaxUpload)) +
			"\n  next: an admin can raise service.max_upload"
		return wire.Upload{}, statusError{http.StatusRequestEntityTooLarge, reason}
	}
	return wire.Upload{ID: id}, err
}

// submit queues a target for a worker to vet.
func (s *Service) submit(c *call, asked wire.Submit) (*jobs.Submission, error) {
	queued, err := s.queue.Depth(c.Context(), c.User)
	if err != nil {
		return nil, err
	}
	request := requestOf(asked, c.User)
	request.MayUseSignIn = c.Role == access.Admin
	if err := request.Check(); err != nil {
		return nil, registry.Mistake{Reason: err}
	}
	if err := checkSubmission(asked, c.Caller, queued); err != nil {
		return nil, err
	}
	task := s.as(c.User).Pipeline().NewTask(request)
	task.Upload = asked.Upload
	task.By = c.User
	task.Bounds = confine.Bounds{Hosts: s.FetchHosts}
	if err := s.queue.Add(c.Context(), task, c.User); err != nil {
		return nil, err
	}
	return s.loadSubmission(c.Context(), task.Run)
}

func requestOf(asked wire.Submit, user string) pipeline.Request {
	request := pipeline.Request{
		Target:       asked.Target,
		Name:         asked.Name,
		Owner:        asked.Owner,
		DefaultOwner: user,
		Env:          asked.Env,
		Args:         asked.Args,
		Headers:      asked.Headers,
		Sandbox:      asked.Sandbox,
		Runtime:      asked.Runtime,
		Seed:         pipeline.NewSeed(), // never the submitter's, who could pick one that sets nothing off
	}
	if asked.Locked {
		request.Lock = pipeline.RequireLock
	}
	return request
}

// checkSubmission applies the rules that a service has beyond those of the pipeline.
// queued is how many submissions the caller has waiting already.
func checkSubmission(asked wire.Submit, caller access.Caller, queued int64) error {
	if strings.TrimSpace(asked.Target) == "" || len(fmt.Sprint(asked)) > maxRequestText {
		const reason = "a submission needs a target, and may have at most %d KiB of text"
		return operations.Mistakef(reason, maxRequestText>>10)
	}
	if launch.WithoutCredentials(asked.Target) != asked.Target {
		const reason = "the target holds what looks like a credential, which the service would have to store"
		return operations.Mistakef(reason)
	}
	if len(asked.Headers) > 0 && caller.Role != access.Admin {
		const reason = "only an admin may have the service send headers, since they carry its credentials"
		return statusError{http.StatusForbidden, reason}
	}
	if queued >= maxQueuedForUser {
		reason := fmt.Sprintf("%s already has %d submissions waiting", caller.User, queued)
		return statusError{http.StatusConflict, reason}
	}
	return nil
}

func (s *Service) getSubmission(c *call, _ none) (*jobs.Submission, error) {
	return s.loadSubmission(c.Context(), c.PathValue("id"))
}

// loadSubmission returns a submission with the address of its page, and once it is an entry, with that entry's report.
func (s *Service) loadSubmission(ctx context.Context, id string) (*jobs.Submission, error) {
	submission, err := s.queue.Find(ctx, id)
	if err != nil {
		return nil, err
	}
	if submission.Entry == 0 {
		submission.Page = s.URL + "/submissions/" + submission.ID
		return submission, nil
	}
	submission.Page = s.URL + entryPage(submission.Entry)
	submission.Report, err = s.as("").Report(ctx, operations.ReferenceTo(submission.Entry))
	if err != nil {
		return nil, err
	}
	return submission, nil
}
