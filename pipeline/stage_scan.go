package pipeline

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"vet.invalid/vet/scanners"
)

// scanResult is what reading a server's files gave. A hosted server has no files.
type scanResult struct {
	scanners.FileResult
	took time.Duration
}

// scan reads a server's files, in a sandbox.
func (e *examiner) scan(ctx context.Context, pinned pinnedServer) (scanResult, error) {
	if pinned.isHosted() {
		return scanResult{}, nil
	}
	began := time.Now()
	files, err := scanners.Files(ctx, e.sandboxes, e.limits.ForBuild(), e.helper, e.cache, pinned.name, pinned.Program)
	return scanResult{FileResult: files, took: e.journal.Phase("scan", began)}, err
}

// stage is a step of vetting that needs only the pinned server.
type stage[Result any] func(context.Context, pinnedServer) (Result, error)

// sideBySide runs two stages at once, to save time. The first to fail stops the other.
func sideBySide[A, B any](ctx context.Context, pinned pinnedServer, first stage[A], second stage[B]) (A, B, error) {
	var a A
	var b B
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		a, err = first(ctx, pinned)
		return err
	})
	group.Go(func() (err error) {
		b, err = second(ctx, pinned)
		return err
	})
	err := group.Wait()
	return a, b, err
}
