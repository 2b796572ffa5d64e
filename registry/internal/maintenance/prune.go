package maintenance

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"vet.invalid/vet/internal/files/workdir"
	"vet.invalid/vet/registry/internal/audit"
	"vet.invalid/vet/registry/internal/store"
)

// Pruning removes the layers that no entry needs any more, and the blobs that none ever named.
// Reports, evidence and audit records stay.
type Pruning struct {
	Before time.Time // an entry that was rejected or revoked after this keeps its layers
	DryRun bool      // only measure what would be removed
}

// Pruned is what a Pruning removed.
type Pruned struct {
	Layers int
	Bytes  int64
}

// Run prunes a store, and records that in its log as the actor's doing.
func (p Pruning) Run(ctx context.Context, s *store.Store, log *audit.Log, actor string) (Pruned, error) {
	// The lock waits for submissions, which hold the folder until their entry is stored.
	unlock, err := workdir.Lock(s.Blobs.Dir, true)
	if errors.Is(err, fs.ErrNotExist) {
		return Pruned{}, nil
	}
	if err != nil {
		return Pruned{}, err
	}
	defer unlock()
	// What a later log would have named must not go.
	if err := log.CheckNotRolledBack(ctx, s.Reader); err != nil {
		return Pruned{}, err
	}
	unneeded, err := p.unneededLayers(ctx, s)
	if err != nil {
		return Pruned{}, err
	}
	orphans, err := findOrphans(ctx, s, log)
	if err != nil {
		return Pruned{}, err
	}
	var pruned Pruned
	for _, layer := range slices.Concat(unneeded, orphans) {
		size, err := s.Blobs.Remove(layer, p.DryRun)
		if err != nil {
			return pruned, err
		}
		if size > 0 {
			pruned.Layers++
			pruned.Bytes += size
		}
	}
	if pruned.Layers == 0 || p.DryRun {
		return pruned, nil
	}
	detail := map[string]any{"layers": pruned.Layers, "bytes": pruned.Bytes}
	return pruned, log.Add(ctx, actor, audit.Event{Kind: "pruned", Detail: detail})
}

// unneededLayers fails if any manifest cannot be read, since what that entry needs is then unknown.
func (p Pruning) unneededLayers(ctx context.Context, s *store.Store) ([]v1.Hash, error) {
	entries, err := s.AllEntries(ctx)
	if err != nil {
		return nil, err
	}
	needed := map[v1.Hash]bool{}
	for _, e := range entries {
		manifest, err := s.Blobs.Manifest(e.Image)
		if err != nil {
			return nil, &store.DamageError{Entry: e, Part: "image", Cause: err}
		}
		for _, layer := range manifest.Layers {
			needed[layer.Digest] = needed[layer.Digest] || p.spares(e)
		}
	}
	var unneeded []v1.Hash
	for layer, isNeeded := range needed {
		if !isNeeded {
			unneeded = append(unneeded, layer)
		}
	}
	return unneeded, nil
}

// spares reports whether an entry keeps its layers.
func (p Pruning) spares(e store.Entry) bool {
	decided, err := time.Parse(time.RFC3339, e.DecidedAt)
	return isLive(e) || err != nil || decided.After(p.Before)
}
