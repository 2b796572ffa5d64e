package build

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"vet.invalid/vet/internal/files/atomicfile"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/pinning/internal/layer"
	"vet.invalid/vet/pinning/internal/proxy"
)

// installFile holds a cachedInstall, in a folder of its own.
const installFile = "install.json"

// cachedInstall says what an install was served, and which layer came of it.
type cachedInstall struct {
	Decisions []proxy.Decision
	Layer     v1.Hash
}

// wholeInstall is work that makes all of App, and runs no submitted code.
type wholeInstall struct {
	inputs   string         // all that its result depends on, but for the runtime and the registry
	registry proxy.Registry // nil if it downloads nothing
	run      func() error
}

// isServedAlike reports whether the registry still gives an earlier install's answers. With none on record, that
// cannot be told.
func (w wholeInstall) isServedAlike(ctx context.Context, earlier []proxy.Decision) bool {
	if w.registry == nil {
		return true
	}
	return len(earlier) > 0 && proxy.AnswersAlike(ctx, w.registry, earlier)
}

// installOrReuse leaves the job Packed, unless the cache cannot be written. An earlier install is used again only if
// the registry still gives the very same answers, so no change upstream is missed.
func (b builder) installOrReuse(ctx context.Context, install wholeInstall) error {
	folder := b.installFolder(install.inputs)
	if earlier, found := b.findInstall(folder); found && install.isServedAlike(ctx, earlier.Decisions) {
		if kept, err := b.layers().Find(earlier.Layer); err == nil {
			b.Decisions = append(b.Decisions, earlier.Decisions...)
			return b.adopt(kept)
		}
	}
	before := len(b.Decisions)
	if err := install.run(); err != nil {
		return err
	}
	b.Progress("packing the image")
	kept, err := b.layers().Keep(b.App.Name(), sandbox.App[1:])
	if err != nil {
		return nil //nolint:nilerr // App is then packed as any other, which tells of a fault that is not the cache's
	}
	// A cache that cannot be written costs only time.
	_ = writeInstall(folder, cachedInstall{Decisions: b.Decisions[before:], Layer: kept.Hash})
	return b.adopt(kept)
}

func (j *Job) layers() layer.Cache { return layer.CacheIn(j.Snapshots.Dir, &j.Work.Holds) }

// installFolder returns the cache's folder for the install that has some inputs.
func (b builder) installFolder(inputs string) string {
	key := sha256.Sum256(fmt.Appendf(nil, "vet.install/v2 %s %s", b.runtime.Layer.Hash, inputs))
	return filepath.Join(b.Snapshots.Dir, "installs", fmt.Sprintf("%x", key))
}

func (j *Job) findInstall(folder string) (install cachedInstall, found bool) {
	if !j.Work.Hold(folder) {
		return cachedInstall{}, false
	}
	text, err := os.ReadFile(filepath.Join(folder, installFile))
	if err != nil {
		return cachedInstall{}, false
	}
	err = json.Unmarshal(text, &install)
	return install, err == nil
}

func writeInstall(folder string, install cachedInstall) error {
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	text, err := json.Marshal(install)
	if err != nil {
		return err
	}
	return atomicfile.Write(filepath.Join(folder, installFile), folder, bytes.NewReader(text))
}

// adopt makes a kept layer's files the job's App.
func (j *Job) adopt(kept layer.Kept) error {
	root, err := os.OpenRoot(filepath.Join(kept.Root, sandbox.App))
	if err != nil {
		return err
	}
	replaced := j.App
	j.App = App{Root: root}
	j.Packed = &kept
	return replaced.Close()
}
