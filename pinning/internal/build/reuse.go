package build

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"vet.invalid/vet/internal/files/atomicfile"
	"vet.invalid/vet/pinning/internal/proxy"
	"vet.invalid/vet/pinning/internal/tree"
)

// installFile is a cached install, in a folder of its own. It holds the proxy's decisions as a line of JSON, and
// then a tar archive of App.
const installFile = "install"

const installBufferSize = 1 << 20

// runOrReuse is run for a step that runs no submitted code, and starts from the same files each time. What it
// made is used again only if the registry still gives the very same answers, so no change upstream is missed.
func (b builder) runOrReuse(ctx context.Context, s step) error {
	cached := b.installFolder(s)
	b.Progress(s.task)
	if reused, err := b.reuseInstall(ctx, cached, s.registry); reused {
		return err
	}
	before := len(b.Decisions)
	if _, err := b.run(ctx, s); err != nil {
		return err
	}
	_ = b.cacheInstall(cached, b.Decisions[before:]) // a cache that cannot be written costs only time
	return nil
}

// installFolder returns the cache's folder for what a step installs.
func (b builder) installFolder(s step) string {
	key := sha256.Sum256(fmt.Appendf(nil, "vet.install/v1 %s %q %v", b.runtime.Layer.Hash, s.command, b.Pins))
	return filepath.Join(b.Snapshots.Dir, "installs", fmt.Sprintf("%x", key))
}

// reuseInstall unpacks a cached install into App, if there is one that is still good. While reused is false, App is
// untouched and the step can be run instead.
func (j *Job) reuseInstall(ctx context.Context, cached string, registry proxy.Registry) (reused bool, err error) {
	if !j.Work.Hold(cached) {
		return false, nil
	}
	file, err := os.Open(filepath.Join(cached, installFile))
	if err != nil {
		return false, err
	}
	defer file.Close()
	content := bufio.NewReaderSize(file, installBufferSize)
	firstLine, _ := content.ReadBytes('\n')
	var decisions []proxy.Decision
	if err := json.Unmarshal(firstLine, &decisions); err != nil {
		return false, err
	}
	if len(decisions) == 0 || !proxy.AnswersAlike(ctx, registry, decisions) {
		return false, nil
	}
	j.Decisions = append(j.Decisions, decisions...)
	if err := tree.Untar(content, j.App.Name()); err != nil {
		return true, fmt.Errorf("unpack a cached install: %w\n  next: vet prune --older-than 0s", err)
	}
	return true, nil
}

func (j *Job) cacheInstall(cached string, decisions []proxy.Decision) error {
	if err := os.MkdirAll(cached, 0o755); err != nil {
		return err
	}
	reader, writer := io.Pipe()
	defer reader.Close()
	go func() { writer.CloseWithError(writeInstall(writer, decisions, j.App.Name())) }()
	return atomicfile.Write(filepath.Join(cached, installFile), cached, reader)
}

func writeInstall(out io.Writer, decisions []proxy.Decision, dir string) error {
	buffered := bufio.NewWriterSize(out, installBufferSize)
	if err := json.NewEncoder(buffered).Encode(decisions); err != nil {
		return err
	}
	if err := tree.WriteTar(buffered, dir, ""); err != nil {
		return err
	}
	return buffered.Flush()
}
