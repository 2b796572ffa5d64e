package build

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"vet.invalid/vet/internal/files/atomicfile"
	"vet.invalid/vet/pinning/internal/proxy"
	"vet.invalid/vet/pinning/internal/tree"
)

// runOrReuse is for a step that runs no submitted code, and starts from the same files each time. What it
// made is used again only if the registry still gives the very same answers, so no change upstream is missed.
func (j *Job) runOrReuse(ctx context.Context, s step) error {
	key := sha256.Sum256(fmt.Appendf(nil, "vet.install/v1 %s %q %v", j.Runtime.Layer.Hash, s.command, j.Pins))
	kept := filepath.Join(j.Snapshots.Dir, "installs", fmt.Sprintf("%x", key))
	j.Progress(s.task)
	if reused, err := j.reuse(ctx, kept, s.registry); reused {
		return err
	}
	before := len(j.Decisions)
	_, err := j.run(ctx, s)
	if err == nil {
		_ = j.keep(kept, j.Decisions[before:]) // a cache that cannot be written costs only time
	}
	return err
}

// An install is kept as one file, which holds a line of JSON and then a tar archive.
const installFile = "/install"

func (j *Job) reuse(ctx context.Context, kept string, registry proxy.Registry) (reused bool, err error) {
	if !j.Work.Hold(kept) {
		return false, nil
	}
	file, err := os.Open(kept + installFile)
	if err != nil {
		return false, err
	}
	defer file.Close()
	var asked []proxy.Decision
	content := bufio.NewReaderSize(file, 1<<20)
	if line, _ := content.ReadBytes('\n'); json.Unmarshal(line, &asked) != nil || len(asked) == 0 || !proxy.AnswersAlike(ctx, registry, asked) {
		return false, nil
	}
	j.Decisions = append(j.Decisions, asked...)
	if err := tree.Untar(content, j.App.Name()); err != nil {
		return true, fmt.Errorf("unpack a cached install: %w\n  next: vet prune --older-than 0s", err)
	}
	return true, nil
}

func (j *Job) keep(kept string, asked []proxy.Decision) error {
	if err := os.MkdirAll(kept, 0o755); err != nil {
		return err
	}
	reader, writer := io.Pipe()
	defer reader.Close()
	go func() {
		buffered := bufio.NewWriterSize(writer, 1<<20)
		writer.CloseWithError(errors.Join(json.NewEncoder(buffered).Encode(asked), tree.WriteTar(buffered, j.App.Name(), ""), buffered.Flush()))
	}()
	return atomicfile.Write(kept+installFile, kept, reader)
}
