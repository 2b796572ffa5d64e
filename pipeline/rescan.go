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
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
)

// Rescan re-scans the entries of some names, or all of them. What an interrupted run finished is not done again.
func (p *Pipeline) Rescan(ctx context.Context, names []string, parallel int) (*reports.Rescan, error) {
	unlock, err := workdir.Lock(string(p.Home), false)
	if err != nil {
		return nil, registry.Mistake{Reason: errors.New("another re-scan of this registry is running\n  next: wait for it to end")}
	}
	defer unlock()
	approved, err := p.Registry.Approved(ctx)
	if err != nil {
		return nil, err
	}
	entries, err := choose(ctx, p.Registry, approved, names)
	if err != nil {
		return nil, err
	}
	run, err := p.Registry.BeginRescan(ctx, strings.Join(names, "\n"))
	if err != nil {
		return nil, err
	}
	summary, err := resume(ctx, run)
	if err != nil {
		return nil, err
	}
	if p.Policy.Advisories.Source != "" {
		if _, err := p.UpdateAdvisories(ctx, ""); err != nil {
			summary.Errors = append(summary.Errors, err.Error())
		}
	}
	entries = slices.DeleteFunc(entries, func(e registry.Entry) bool {
		return slices.ContainsFunc(summary.Results, func(done reports.RescanResult) bool { return done.Name == e.Name && done.Image == e.Image })
	})
	if err := checkAll(ctx, p, run, entries, approved, parallel, summary); err != nil {
		return nil, err
	}
	if err := alert.Deliver(ctx, p.Registry, p.Policy.Webhook()); err != nil {
		summary.Errors = append(summary.Errors, err.Error())
	}
	slices.SortFunc(summary.Results, func(a, b reports.RescanResult) int { return cmp.Compare(a.Label()+a.Image, b.Label()+b.Image) })
	return summary, run.Finish(ctx)
}

func choose(ctx context.Context, r *registry.Registry, approved []registry.Entry, names []string) (chosen []registry.Entry, err error) {
	if len(names) == 0 {
		return slices.Clone(approved), nil
	}
	wanted := map[string]bool{}
	for _, name := range names {
		entry, err := r.Find(ctx, name)
		if err != nil {
			return nil, err
		}
		matches := func(e registry.Entry) bool { return e.Name == entry.Name && (name == e.Name || e.Image == entry.Image) }
		if !slices.ContainsFunc(approved, matches) {
			return nil, registry.Mistake{Reason: fmt.Errorf("%s is %s, and only approved entries are re-scanned\n  next: vet list", entry, entry.Status)}
		}
		for _, e := range approved {
			wanted[e.String()] = wanted[e.String()] || matches(e)
		}
	}
	return slices.DeleteFunc(slices.Clone(approved), func(e registry.Entry) bool { return !wanted[e.String()] }), nil
}

func resume(ctx context.Context, run registry.Rescan) (*reports.Rescan, error) {
	saved, err := run.Results(ctx)
	summary := &reports.Rescan{Schema: reports.RescanSchema, Results: make([]reports.RescanResult, len(saved)), Errors: []string{}}
	for i, result := range saved {
		err = errors.Join(err, json.Unmarshal([]byte(result), &summary.Results[i]))
	}
	return summary, err
}

func checkAll(ctx context.Context, p *Pipeline, run registry.Rescan, entries, approved []registry.Entry, parallel int, summary *reports.Rescan) error {
	var lock sync.Mutex
	total := len(summary.Results) + len(entries)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallel)
	for _, entry := range entries {
		group.Go(func() error {
			own := *p
			own.Progress = func(step string) {
				lock.Lock()
				defer lock.Unlock()
				p.Progress(fmt.Sprintf("%d of %d done (%s: %s)", len(summary.Results), total, entry.Name, step))
			}
			// The list has the one signed last first.
			current := approved[slices.IndexFunc(approved, func(e registry.Entry) bool { return e.Name == entry.Name })].Image == entry.Image
			result := check(ctx, &own, entry, current)
			if ctx.Err() != nil && !result.Revoked {
				return ctx.Err()
			}
			var alerts []registry.Alert
			if p.Policy.Webhook() != "" {
				alerts = alertsOf(result)
			}
			lock.Lock()
			summary.Results = append(summary.Results, result)
			lock.Unlock()
			return cmp.Or(run.Save(context.WithoutCancel(ctx), entry, result, alerts), ctx.Err())
		})
	}
	return group.Wait()
}
