package pipeline

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"vet.invalid/vet/internal/files/workdir"
	"vet.invalid/vet/internal/network/alert"
	"vet.invalid/vet/internal/network/confine"
	"vet.invalid/vet/internal/sqldb"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
)

// Rescan checks the approved entries of some names, or all of them, again: their signatures, their images and
// their upstreams. What an interrupted re-scan finished is not done again.
func (p *Pipeline) Rescan(ctx context.Context, names []string, parallel int) (*reports.Rescan, error) {
	ctx = confine.ForOwnUser(ctx)
	unlock, err := p.lockRescans(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	approved, err := p.Registry.Approved(ctx)
	if err != nil {
		return nil, err
	}
	entries, err := p.chooseEntries(ctx, approved, names)
	if err != nil {
		return nil, err
	}
	run, err := p.Registry.BeginRescan(ctx, strings.Join(names, "\n"))
	if err != nil {
		return nil, err
	}
	saved, err := savedResults(ctx, run)
	if err != nil {
		return nil, err
	}

	summary := &reports.Rescan{Schema: reports.RescanSchema, Errors: []string{}}
	if p.Policy.Advisories.Source != "" {
		if _, err := p.UpdateAdvisories(ctx, ""); err != nil {
			summary.Errors = append(summary.Errors, err.Error())
		}
	}
	scanner := &rescanner{pipeline: p, run: run, approved: approved, results: saved}
	if summary.Results, err = scanner.checkAll(ctx, entries, parallel); err != nil {
		return nil, err
	}
	if err := alert.Deliver(ctx, p.Registry, p.Policy.Webhook()); err != nil {
		summary.Errors = append(summary.Errors, err.Error())
	}
	return summary, run.Finish(ctx)
}

// lockRescans keeps out the re-scans of this machine's other processes, and of the machines that share the database.
func (p *Pipeline) lockRescans(ctx context.Context) (unlock func(), err error) {
	busy := errors.New("another re-scan of this registry is running\n  next: wait for it to end")
	unlockHome, err := workdir.Lock(string(p.Home), false)
	if err != nil {
		return nil, registry.Mistake{Reason: busy}
	}
	db, _ := p.Registry.Stores()
	unlockDatabase, err := db.TryLock(ctx, "rescan")
	if err != nil {
		unlockHome()
		if errors.Is(err, sqldb.ErrLocked) {
			return nil, registry.Mistake{Reason: busy}
		}
		return nil, err
	}
	return func() {
		unlockDatabase()
		unlockHome()
	}, nil
}

// chooseEntries returns the approved entries that some references pick, or with none, all of them.
// A bare name picks every approved version.
func (p *Pipeline) chooseEntries(
	ctx context.Context, approved []registry.Entry, references []string,
) ([]registry.Entry, error) {
	if len(references) == 0 {
		return slices.Clone(approved), nil
	}
	chosen := map[int64]bool{}
	for _, reference := range references {
		named, err := p.Registry.Find(ctx, reference)
		if err != nil {
			return nil, err
		}
		found := false
		for _, entry := range approved {
			if entry.Name == named.Name && (reference == entry.Name || entry.Image == named.Image) {
				chosen[entry.ID] = true
				found = true
			}
		}
		if !found {
			const notApproved = "%s is %s, and only approved entries are re-scanned\n  next: vet list"
			return nil, registry.Mistake{Reason: fmt.Errorf(notApproved, named, named.Status)}
		}
	}
	return slices.DeleteFunc(slices.Clone(approved), func(entry registry.Entry) bool { return !chosen[entry.ID] }), nil
}

// savedResults returns what an interrupted re-scan had finished.
func savedResults(ctx context.Context, run registry.Rescan) ([]reports.RescanResult, error) {
	saved, err := run.Results(ctx)
	if err != nil {
		return nil, err
	}
	results := make([]reports.RescanResult, len(saved))
	for i, text := range saved {
		if err := json.Unmarshal([]byte(text), &results[i]); err != nil {
			return nil, err
		}
	}
	return results, nil
}

// rescanner checks several entries at once, and saves each result as it comes.
type rescanner struct {
	pipeline *Pipeline
	run      registry.Rescan
	approved []registry.Entry // within a name, the one signed last comes first

	lock    sync.Mutex
	results []reports.RescanResult
}

// checkAll checks those of some entries that have no result yet. It returns all the results, sorted.
func (r *rescanner) checkAll(
	ctx context.Context, entries []registry.Entry, parallel int,
) ([]reports.RescanResult, error) {
	entries = slices.DeleteFunc(entries, r.hasResult)
	total := len(r.results) + len(entries)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallel)
	for _, entry := range entries {
		group.Go(func() error { return r.checkOne(ctx, entry, total) })
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	slices.SortFunc(r.results, func(a, b reports.RescanResult) int {
		return cmp.Compare(a.Label()+a.Image, b.Label()+b.Image)
	})
	return r.results, nil
}

func (r *rescanner) hasResult(entry registry.Entry) bool {
	return slices.ContainsFunc(r.results, func(result reports.RescanResult) bool {
		return result.Name == entry.Name && result.Image == entry.Image
	})
}

func (r *rescanner) checkOne(ctx context.Context, entry registry.Entry, total int) error {
	own := *r.pipeline
	own.Progress = func(step string) {
		r.lock.Lock()
		defer r.lock.Unlock()
		r.pipeline.Progress(fmt.Sprintf("%d of %d done (%s: %s)", len(r.results), total, entry.Name, step))
	}
	result := own.checkEntry(ctx, entry, r.isSignedLast(entry))
	// An interrupted check is done again next time, but a revocation has happened and must be told.
	if ctx.Err() != nil && !result.Revoked {
		return ctx.Err()
	}
	var alerts []registry.Alert
	if r.pipeline.Policy.Webhook() != "" {
		alerts = alertsOf(result)
	}
	r.lock.Lock()
	r.results = append(r.results, result)
	r.lock.Unlock()
	if err := r.run.Save(context.WithoutCancel(ctx), entry, result, alerts); err != nil {
		return err
	}
	return ctx.Err()
}

// isSignedLast reports whether an entry is the one that its bare name stands for.
func (r *rescanner) isSignedLast(entry registry.Entry) bool {
	first := slices.IndexFunc(r.approved, func(other registry.Entry) bool { return other.Name == entry.Name })
	return r.approved[first].Image == entry.Image
}
