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
	"vet.invalid/vet/service/internal/access"
	"vet.invalid/vet/service/internal/desk"
	"vet.invalid/vet/service/internal/jobs"
)

const (
	maxQueuedForUser  = 500
	maxWaitingUploads = 4 // of the largest size, for each user
	maxRequestText    = 64 << 10
)

func (s *Service) upload(c *call, _ none) (upload desk.Upload, err error) {
	upload.ID, err = s.queue.Upload(c.Context(), c.User, c.Body, maxWaitingUploads*int64(s.MaxUpload))
	if statusOf(err) == http.StatusRequestEntityTooLarge {
		err = failure{http.StatusRequestEntityTooLarge, "an upload may have at most " + humanize.IBytes(uint64(s.MaxUpload)) + "\n  next: an admin can raise service.max_upload"}
	}
	return upload, err
}

func (s *Service) submit(c *call, asked desk.Submit) (*jobs.Submission, error) {
	request := pipeline.Request{
		Target: asked.Target, Name: asked.Name, Owner: asked.Owner, DefaultOwner: c.User, Env: asked.Env, Args: asked.Args, Headers: asked.Headers,
		Sandbox: asked.Sandbox, Seed: pipeline.NewSeed(), // never the submitter's, who could pick one that sets nothing off
	}
	if asked.Locked {
		request.Lock = pipeline.RequireLock
	}
	queued, err := s.queue.Depth(c.Context(), c.User)
	switch problem := request.Check(); {
	case err != nil:
		return nil, err
	case problem != nil:
		return nil, desk.Mistake{Reason: problem}
	case strings.TrimSpace(asked.Target) == "" || len(fmt.Sprint(asked)) > maxRequestText:
		return nil, mistake("a submission needs a target, and may have at most %d KiB of text", maxRequestText>>10)
	case launch.WithoutCredentials(asked.Target) != asked.Target:
		return nil, mistake("the target holds what looks like a credential, which the service would have to store")
	case len(asked.Headers) > 0 && c.Role != access.Admin:
		return nil, failure{http.StatusForbidden, "only an admin may have the service send headers, since they carry its credentials"}
	case queued >= maxQueuedForUser:
		return nil, failure{http.StatusConflict, fmt.Sprintf("%s already has %d submissions waiting", c.User, queued)}
	}
	task := s.deskOf(c.User).NewTask(request)
	task.Upload, task.By, task.Bounds = asked.Upload, c.User, confine.Bounds{Hosts: s.FetchHosts}
	if err := s.queue.Add(c.Context(), task, c.User); err != nil {
		return nil, err
	}
	return s.submission(c.Context(), task.Run)
}

func (s *Service) submission(ctx context.Context, id string) (*jobs.Submission, error) {
	found, err := s.queue.Find(ctx, id)
	if err != nil {
		return nil, err
	}
	if found.Page = s.URL + "/submissions/" + found.ID; found.Entry != 0 {
		found.Page = fmt.Sprintf("%s/entries/%d", s.URL, found.Entry)
		found.Report, err = s.deskOf("").Report(ctx, fmt.Sprint("#", found.Entry))
	}
	return found, err
}
