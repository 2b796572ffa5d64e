// Package files holds the scanners that parse a submission's files. It is for
// vet-scan alone, which runs it inside the sandbox.
package files

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"

	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/scanners/internal/filescan"
)

// job is one scan of the files under app.
type job struct {
	request filescan.Request
	app     string
	own     []string // the files that are not dependencies, relative to app
	result  filescan.Result
}

// Scan reads its request from the sandbox that vet made, and writes the result to out.
func Scan(ctx context.Context, out io.Writer) error {
	request, err := readRequest(filescan.RequestPath)
	if err != nil {
		return fmt.Errorf("read the request: %w", err)
	}
	j := newJob(request, sandbox.App)
	j.run(ctx)
	return json.NewEncoder(out).Encode(j.result)
}

func readRequest(file string) (filescan.Request, error) {
	var request filescan.Request
	text, err := os.ReadFile(file)
	if err != nil {
		return request, err
	}
	err = json.Unmarshal(text, &request)
	return request, err
}

func newJob(request filescan.Request, app string) *job {
	own := slices.Collect(sandbox.Program{App: app, Own: request.Own}.OwnFiles())
	return &job{
		request: request,
		app:     app,
		own:     own,
		result:  filescan.Result{Schema: filescan.Schema, Files: len(own)},
	}
}

// run runs each scanner. One that fails leaves a gap, and does not stop the others.
func (j *job) run(ctx context.Context) {
	j.noteFailure("list its packages", j.catalogue(ctx))
	j.noteFailure("search it for secrets", j.findSecrets(ctx))
	j.readCode(ctx)
	j.noteFailure("check its Go code", j.checkGo(ctx))
}

func (j *job) noteFailure(task string, err error) {
	if err != nil {
		j.result.Gaps = append(j.result.Gaps, fmt.Sprintf("could not %s: %v", task, err))
	}
}

func (j *job) report(findings ...reports.Finding) {
	j.result.Findings = append(j.result.Findings, findings...)
}
