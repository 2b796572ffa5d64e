package pipeline

import (
	"context"
	"errors"
	"time"

	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/internal/recipe"
	"vet.invalid/vet/internal/workdir"
	"vet.invalid/vet/pinning"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/scanners"
)

// Stored is an entry, with what it takes to vet it again.
type Stored struct {
	registry.Entry
	Report *reports.Report // with the rights that were seen, not those that were granted
	recipe *recipe.Recipe
}

// Load reads an entry's report and recipe.
func (p *Pipeline) Load(ctx context.Context, entry registry.Entry) (stored Stored, err error) {
	stored.Entry = entry
	raw, recipeErr := p.Registry.Recipe(entry)
	stored.Report, err = p.Registry.Observed(ctx, entry)
	if err = errors.Join(err, recipeErr); err == nil {
		stored.recipe, err = recipe.Decode(raw)
	}
	return stored, err
}

// IsRemote reports whether there is no image to run.
func (s Stored) IsRemote() bool { return s.Report.Sandbox == "" }

// Upstream returns the targets for this very version and, if the source has releases, for the newest.
func (s Stored) Upstream() (same, latest string) { return s.recipe.Same, s.recipe.Latest }

// IsOlderThan reports whether another version of the same package is a later release.
func (s Stored) IsOlderThan(version string) bool {
	own := ownPackage(s.Report)
	own.Version = version
	return scanners.IsNewer(own, s.Version)
}

// RunAgain runs a stored image with another seed, under today's rules and advisories. It stores nothing but audit records.
func (p *Pipeline) RunAgain(ctx context.Context, stored Stored, seed uint64) (*reports.Report, error) {
	old, r := stored.Report, stored.recipe
	s := &submission{Pipeline: p, Request: Request{Seed: seed, Env: r.Env, Args: r.Args}, began: time.Now(), journal: &journal{registry: p.Registry, subject: stored.String()}}
	s.report = &reports.Report{
		Schema: reports.Schema, Name: old.Name, Version: old.Version, Owner: old.Owner, Target: r.Same, Source: old.Source, Seed: seed,
		Digests: reports.Digests{Source: old.Digests.Source, Image: old.Digests.Image}, Contents: old.Contents, Timings: map[string]int64{},
	}
	image, err := p.Registry.Image(stored.Entry)
	if err != nil {
		return nil, err
	}
	s.pinned = &pinning.Pinned{Name: r.Name, Description: r.Description, Manifest: r.Manifest}
	if s.pinned.Program, err = pinning.Unpack(image, r.Program, p.Home.Cache()); err != nil {
		return nil, err
	}
	if s.helper, err = findHelper(); err != nil {
		return nil, err
	}
	if s.work, err = workdir.New(p.Home.Work()); err != nil {
		return nil, err
	}
	defer s.work.Close()
	s.plan = launch.Resume(s.pinned.Program, old.Launch, r.Shapes)
	if err := s.examine(ctx); err != nil {
		return nil, err
	}
	s.journal.blocked(s.seen.Blocked())
	p.Policy.Judge(s.report)
	return s.report, errors.Join(p.Registry.ApplyWaivers(ctx, s.report), s.journal.failure())
}

// Candidate resolves a target as a stored entry's was. If wanted says so, it is vetted and stored, but never signed.
// The report then has a status; otherwise it has only what pinning, or listing a remote server, gave.
func (p *Pipeline) Candidate(ctx context.Context, stored Stored, target string, seed uint64, wanted func(*reports.Report) (bool, error)) (*reports.Report, error) {
	r := stored.recipe
	request := Request{Target: target, Name: stored.Name, Owner: stored.Owner, Env: r.Env, Args: r.Args, Seed: seed, Lock: IgnoreLock, earlier: r, unasked: true}
	for name, value := range stored.Report.Launch.Headers {
		request.Headers = append(request.Headers, name+": "+value)
	}
	return p.process(ctx, request, func(s *submission) error {
		if s.pinned.Remote != "" {
			if err := s.examine(ctx); err != nil {
				return err
			}
		}
		if vet, err := wanted(s.report); !vet || err != nil {
			return errors.Join(err, s.journal.failure())
		}
		if s.pinned.Remote == "" {
			return s.vet(ctx)
		}
		return s.conclude(ctx)
	})
}
