package registry

import (
	"context"
	"errors"
	"io/fs"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"vet.invalid/vet/internal/files/workdir"
	"vet.invalid/vet/reports"
)

// Prune removes the layers that only entries rejected or revoked before some time have. Their reports, evidence and records stay.
func (r *Registry) Prune(ctx context.Context, before time.Time, dryRun bool) (layers int, bytes int64, err error) {
	unlock, err := workdir.Lock(r.blobs.Dir, true)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, 0, nil
	} else if err != nil {
		return 0, 0, err
	}
	defer unlock()
	entries, err := queryEntries(ctx, r.db, "true")
	if err != nil {
		return 0, 0, err
	}
	inUse := map[v1.Hash]bool{}
	for _, e := range entries {
		decided, _ := time.Parse(time.RFC3339, e.DecidedAt)
		manifest, err := r.blobs.Manifest(e.Image)
		if err != nil {
			return 0, 0, err // what it needs cannot be known
		}
		for _, layer := range manifest.Layers {
			inUse[layer.Digest] = inUse[layer.Digest] || e.Status == reports.Approved || e.Status == reports.Held || decided.After(before)
		}
	}
	for layer, used := range inUse {
		if used {
			continue
		}
		size, err := r.blobs.Remove(layer, dryRun)
		if err != nil {
			return layers, bytes, err
		} else if size > 0 {
			layers, bytes = layers+1, bytes+size
		}
	}
	if layers == 0 || dryRun {
		return layers, bytes, nil
	}
	return layers, bytes, r.Log(ctx, Event{Kind: "pruned", Detail: map[string]any{"layers": layers, "bytes": bytes}})
}
