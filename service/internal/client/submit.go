package client

import (
	"context"
	"errors"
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
	"vet.invalid/vet/service/internal/jobs"
	"vet.invalid/vet/service/internal/wire"
)

const (
	pollEvery = 300 * time.Millisecond
	// outageLimit is how long a submission is waited for while the service cannot be reached, as in a restart.
	outageLimit = 2 * time.Minute
)

// Submit has the service vet a target, and waits for the report. A target on this machine is uploaded first.
func (c *Client) Submit(
	ctx context.Context, request pipeline.Request, home pipeline.Home, progress func(string),
) (*reports.Report, error) {
	if err := request.Check(); err != nil {
		return nil, err
	}
	asked := submitBody(request)
	name, uploadID, err := c.uploadTarget(ctx, request.Target, home, progress)
	if err != nil {
		return nil, err
	}
	if name != "" {
		asked.Target = name
		asked.Upload = uploadID
	}
	queued, err := callJSON[jobs.Submission](ctx, c, http.MethodPost, "/submissions", asked)
	if err != nil {
		return nil, err
	}
	progress("queued: " + queued.Page)
	done, err := c.await(ctx, queued.ID, progress)
	if err != nil {
		// The cause is not wrapped: an interruption would be reported as "nothing was signed", which may be untrue.
		advice := "\n  next: the service goes on with it, at " + queued.Page
		return nil, errors.New("stopped waiting: " + err.Error() + advice)
	}
	if done.Report == nil {
		return nil, errors.New(done.Error)
	}
	done.Report.Target = launch.WithoutCredentials(request.Target)
	done.Report.Page = done.Page
	return done.Report, nil
}

// submitBody returns what the service is told of a request. Its variables and arguments hold no credential.
func submitBody(request pipeline.Request) wire.Submit {
	env, args := launch.Scrub(request.Env, request.Args)
	return wire.Submit{
		Target:  request.Target,
		Name:    request.Name,
		Owner:   request.Owner,
		Env:     env,
		Args:    args,
		Headers: request.Headers,
		Sandbox: request.Sandbox,
		Runtime: request.Runtime,
		Locked:  request.Lock == pipeline.RequireLock,
	}
}

// uploadTarget packs a target that is on this machine, and uploads it. It returns the target's name inside the
// archive, and the upload's id. For a package or a URL, which the service fetches by itself, both are empty.
func (c *Client) uploadTarget(
	ctx context.Context, target string, home pipeline.Home, progress func(string),
) (name, uploadID string, err error) {
	work, err := workdir.New(os.TempDir())
	if err != nil {
		return "", "", err
	}
	defer work.Close()
	scratch, err := work.Sub("files")
	if err != nil {
		return "", "", err
	}
	archive, err := os.Create(work.Path + "/upload.tar")
	if err != nil {
		return "", "", err
	}
	defer archive.Close()

	stateFolders := []string{string(home), home.Cache()}
	name, err = pinning.PackUpload(target, scratch, stateFolders, archive)
	if err != nil || name == "" {
		return "", "", err
	}
	size, err := archive.Seek(0, io.SeekCurrent)
	if err != nil {
		return "", "", err
	}
	progress("uploading " + humanize.IBytes(uint64(size)))
	upload, err := callJSON[wire.Upload](ctx, c, http.MethodPost, "/uploads", io.NewSectionReader(archive, 0, size))
	if err != nil {
		return "", "", err
	}
	return name, upload.ID, nil
}

// await asks after a submission until it is done, and passes on each new step of its progress.
func (c *Client) await(ctx context.Context, id string, progress func(string)) (*jobs.Submission, error) {
	lastReached := time.Now()
	lastStep := ""
	for {
		submission, err := callJSON[jobs.Submission](ctx, c, http.MethodGet, "/submissions/"+id, nil)
		if errors.Is(err, errUnreachable) && time.Since(lastReached) < outageLimit {
			time.Sleep(pollEvery)
			continue
		}
		if err != nil {
			return nil, err
		}
		if submission.State == jobs.Done {
			return submission, nil
		}
		lastReached = time.Now()
		if submission.Progress != lastStep {
			lastStep = submission.Progress
			progress(lastStep)
		}
		time.Sleep(pollEvery)
	}
}
