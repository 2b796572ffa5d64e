package registry

import (
	"context"
	"io"
	"time"

	"vet.invalid/vet/internal/network/alert"
	"vet.invalid/vet/registry/internal/index"
	"vet.invalid/vet/registry/internal/maintenance"
	"vet.invalid/vet/registry/internal/store"
)

type (
	// Rescan is one run over some entries.
	Rescan = maintenance.Rescan
	// PastRescan is a Rescan as it was stored.
	PastRescan = store.PastRescan
	// PastResult is what a re-scan made of an entry.
	PastResult = store.PastResult
	// Alert is a message to be sent once. Key tells it from every other.
	Alert = alert.Alert
)

// BeginRescan resumes the last run over the same selection if that was interrupted, and otherwise starts one.
func (r *Registry) BeginRescan(ctx context.Context, selection string) (Rescan, error) {
	return maintenance.BeginRescan(ctx, r.store, r.log, r.actor, selection)
}

// PastRescans returns the latest runs, newest first.
func (r *Registry) PastRescans(ctx context.Context, limit int) ([]PastRescan, error) {
	return r.store.PastRescans(ctx, limit)
}

// PastResults returns the latest results for a name. With no name it returns the latest that found something.
func (r *Registry) PastResults(ctx context.Context, name string, limit int) ([]PastResult, error) {
	return r.store.PastResults(ctx, name, limit)
}

// NotableResults returns the results since some time that found something, the latest first.
// One that came again and again is returned once, with its last time. A name, unless it is empty, narrows them.
func (r *Registry) NotableResults(ctx context.Context, name string, since time.Time) ([]PastResult, error) {
	return r.store.NotableResults(ctx, name, since)
}

// QueueAlerts keeps alerts until they are sent. One whose key was seen before is dropped.
func (r *Registry) QueueAlerts(ctx context.Context, alerts ...Alert) error {
	return r.store.QueueAlerts(ctx, alerts)
}

// SendAlerts gives send each alert that is waiting, with the registry's signature of its body in base64.
func (r *Registry) SendAlerts(ctx context.Context, send func(alert Alert, signature string) error) error {
	return maintenance.SendAlerts(ctx, r.store, r.keys, send)
}

// Prune removes the layers that only entries rejected or revoked before some time have, and the blobs that no
// entry ever named. Their reports, evidence and records stay.
func (r *Registry) Prune(ctx context.Context, before time.Time, dryRun bool) (layers int, bytes int64, err error) {
	pruning := maintenance.Pruning{Before: before, DryRun: dryRun}
	pruned, err := pruning.Run(ctx, r.store, r.log, r.actor)
	return pruned.Layers, pruned.Bytes, err
}

// CheckIndex holds every row of the entries to the audit log, and writes anew those that differ.
func (r *Registry) CheckIndex(ctx context.Context) error {
	return r.decisions.Index.Check(ctx, r.actor, index.Search)
}

// checkSearch is CheckIndex, once. If that fails, the search goes on, and no decision is taken on those rows.
func (r *Registry) checkSearch(ctx context.Context) {
	r.searchChecked.Do(func() { _ = r.CheckIndex(ctx) })
}

// CheckForDamage reads the whole database, and hashes every blob of the entries that are approved or held.
func (r *Registry) CheckForDamage(ctx context.Context) error {
	return maintenance.CheckForDamage(ctx, r.store)
}

// Backup archives a registry that may be in use: its database, checkpoint, keys, blobs and policy.
// It refuses one that was rolled back, or is damaged.
func (r *Registry) Backup(ctx context.Context, out io.Writer) error {
	return maintenance.Backup(ctx, r.store, r.log, out)
}

// Restore unpacks an archive from Backup as a new state folder, whole or not at all.
func Restore(in io.Reader, home string) error { return maintenance.Restore(in, home) }
