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
	"vet.invalid/vet/scanners/internal/filescan"
)

// job is one scan of the files under app.
type job struct {
	filescan.Request
	filescan.Result
	app string
	own []string // relative to app
}

// Scan reads its request from the sandbox that vet made, and writes the result to out.
func Scan(ctx context.Context, out io.Writer) error {
	j := &job{app: sandbox.App}
	request, err := os.ReadFile(filescan.RequestPath)
	if err == nil {
		err = json.Unmarshal(request, &j.Request)
	}
	if err != nil {
		return fmt.Errorf("read the request: %w", err)
	}
	j.run(ctx)
	return json.NewEncoder(out).Encode(j.Result)
}

func (j *job) run(ctx context.Context) {
	j.own = slices.Collect(sandbox.Program{App: j.app, Own: j.Own}.OwnFiles())
	j.Schema, j.Files = filescan.Schema, len(j.own)
	for _, scanner := range []struct {
		task string
		run  func(context.Context) error
	}{{"list its packages", j.catalogue}, {"search it for secrets", j.findSecrets}, {"read its code", j.readCode}, {"check its Go code", j.checkGo}} {
		if err := scanner.run(ctx); err != nil {
			j.Gaps = append(j.Gaps, fmt.Sprintf("could not %s: %v", scanner.task, err))
		}
	}
}
