package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"

	"github.com/dustin/go-humanize"

	"vet.invalid/vet/internal/files/workdir"
	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/pinning"
	"vet.invalid/vet/pipeline"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/service/internal/desk"
	"vet.invalid/vet/service/internal/jobs"
)

// outageLimit is how long a submission is waited for while the service is away, as in a restart.
const outageLimit = 2 * time.Minute

// Submit has the service vet a target, uploading it first if it is on this machine, and waits for the report.
func (c *Client) Submit(ctx context.Context, request pipeline.Request, home pipeline.Home, progress func(string)) (*reports.Report, error) {
	if err := request.Check(); err != nil {
		return nil, err
	}
	asked := desk.Submit{
		Target: request.Target, Name: request.Name, Owner: request.Owner, Headers: request.Headers, Sandbox: request.Sandbox, Locked: request.Lock == pipeline.RequireLock,
	}
	asked.Env, asked.Args = launch.Scrub(request.Env, request.Args)
	if err := c.uploadTarget(ctx, &asked, home, progress); err != nil {
		return nil, err
	}
	submission, err := ask[jobs.Submission](ctx, c, http.MethodPost, "/submissions", asked)
	if err != nil {
		return nil, err
	}
	page := submission.Page
	progress("queued: " + page)
	if submission, err = c.await(ctx, submission.ID, progress); err != nil {
		return nil, errors.New("stopped waiting: " + err.Error() + "\n  next: the service goes on with it, at " + page)
	} else if submission.Report == nil {
		return nil, errors.New(submission.Error)
	}
	submission.Report.Target, submission.Report.Page = launch.WithoutCredentials(request.Target), submission.Page
	return submission.Report, nil
}

func (c *Client) uploadTarget(ctx context.Context, asked *desk.Submit, home pipeline.Home, progress func(string)) error {
	work, err := workdir.New(os.TempDir())
	if err != nil {
		return err
	}
	defer work.Close()
	scratch, scratchErr := work.Sub("files")
	archive, err := os.Create(work.Path + "/upload.tar")
	if err = cmp.Or(scratchErr, err); err != nil {
		return err
	}
	defer archive.Close()
	name, err := pinning.PackUpload(asked.Target, scratch, []string{string(home), home.Cache()}, archive)
	if name == "" || err != nil {
		return err
	}
	size, err := archive.Seek(0, io.SeekCurrent)
	if err != nil {
		return err
	}
	progress(fmt.Sprintf("uploading %s", humanize.IBytes(uint64(size))))
	upload, err := ask[desk.Upload](ctx, c, http.MethodPost, "/uploads", io.NewSectionReader(archive, 0, size))
	asked.Target, asked.Upload = name, upload.ID
	return err
}

func (c *Client) await(ctx context.Context, id string, progress func(string)) (*jobs.Submission, error) {
	for reached, shown := time.Now(), ""; ; time.Sleep(300 * time.Millisecond) {
		submission, err := ask[jobs.Submission](ctx, c, http.MethodGet, "/submissions/"+id, nil)
		switch {
		case errors.Is(err, errAway) && time.Since(reached) < outageLimit:
		case err != nil || submission.State == jobs.Done:
			return submission, err
		default:
			if reached = time.Now(); submission.Progress != shown {
				shown = submission.Progress
				progress(shown)
			}
		}
	}
}
