package pipeline

import (
	"context"
	"errors"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"vet.invalid/vet/internal/config/recipe"
	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/internal/sandbox"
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

// Upstream returns the targets for this very version and, if the source has releases, for the newest. An upload has neither.
func (s Stored) Upstream() (same, latest string) { return s.recipe.Same, s.recipe.Latest }

// IsOlderThan reports whether another version of the same package is a later release.
func (s Stored) IsOlderThan(version string) bool {
	own := ownPackage(s.Report)
	own.Version = version
	return scanners.IsNewer(own, s.Version)
}

func (s Stored) request(target string, seed uint64) Request {
	request := Request{Target: target, Name: s.Name, Owner: s.Owner, Env: s.recipe.Env, Args: s.recipe.Args, Seed: seed, Lock: IgnoreLock, earlier: s.recipe}
	// What was vetted behind a kernel of its own is not run again behind less.
	if isolation := s.Report.Isolation; isolation != nil && isolation.Strength == sandbox.OwnKernel {
		request.Sandbox, request.OwnKernel = s.Report.Sandbox, s.Report.Sandbox == sandbox.Docker // which goes by its runtime
	}
	for name, value := range s.Report.Launch.Headers {
		request.Headers = append(request.Headers, name+": "+value)
	}
	return request
}

// RunAgain runs a stored image with another seed, under today's rules and advisories. It stores nothing but audit records.
func (p *Pipeline) RunAgain(ctx context.Context, stored Stored, seed uint64) (*reports.Report, error) {
	report, sbom, err := p.observeAgain(ctx, stored, stored.request(stored.recipe.Same, seed))
	if err == nil {
		err = p.addSupplyChain(ctx, report, sbom)
	}
	if err != nil {
		return nil, err
	}
	p.Policy.Judge(report)
	return report, p.Registry.ApplyWaivers(ctx, report)
}

func (p *Pipeline) observeAgain(ctx context.Context, stored Stored, request Request) (report *reports.Report, sbom []byte, err error) {
	if p.Workers != nil {
		task := p.NewTask(request)
		task.Step, task.Old = StepAgain, stored.Report
		o, err := p.delegate(ctx, task)
		if _, store := p.Registry.Stores(); err == nil {
			sbom, err = store.Get(o.SBOM)
		}
		return o.Report, sbom, err
	}
	image, err := p.Registry.Image(stored.Entry)
	if err != nil {
		return nil, nil, err
	}
	s := p.newSubmission(request)
	err = s.runAgain(ctx, stored.Report, image)
	return s.report, s.files.SBOM, errors.Join(err, s.journal.failure())
}

func (s *submission) runAgain(ctx context.Context, old *reports.Report, image v1.Image) (err error) {
	r, now := s.earlier, s.report
	s.journal.subject = old.Name
	now.Name, now.Version, now.Owner, now.Source, now.Contents = old.Name, old.Version, old.Owner, old.Source, old.Contents
	now.Digests = reports.Digests{Source: old.Digests.Source, Image: old.Digests.Image}
	s.pinned = &pinning.Pinned{Name: r.Name, Description: r.Description, Manifest: r.Manifest}
	if err := s.setUp(ctx); err != nil {
		return err
	}
	defer s.clearUp()
	if s.pinned.Program, err = pinning.Unpack(image, r.Program, s.Home.Cache(), &s.work.Holds); err != nil {
		return err
	}
	s.plan = launch.Resume(s.pinned.Program, old.Launch, r.Shapes)
	if err := s.examine(ctx); err != nil {
		return err
	}
	s.journal.blocked(s.seen.Blocked())
	s.journal.note("ran-again", map[string]any{"image": old.Digests.Image, "ms": time.Since(s.began).Milliseconds()})
	return nil
}

// resolve finishes what tells whether a pinned target has changed. For a remote server that is what it lists.
func (s *submission) resolve(ctx context.Context) error {
	if s.pinned.Remote != "" {
		if err := s.examine(ctx); err != nil {
			return err
		}
	}
	s.journal.note("resolved", map[string]any{"source": s.report.Digests.Source, "ms": time.Since(s.began).Milliseconds()})
	return s.journal.failure()
}

// Candidate resolves a target as a stored entry's was. If wanted says so, it is vetted and stored, but never signed.
// The report then has a status; otherwise it has only what pinning, or listing a remote server, gave.
func (p *Pipeline) Candidate(ctx context.Context, stored Stored, target string, seed uint64, wanted func(*reports.Report) (bool, error)) (*reports.Report, error) {
	request := stored.request(target, seed)
	if p.Workers != nil {
		return p.delegateCandidate(ctx, request, wanted)
	}
	return p.newSubmission(request).process(ctx, func(s *submission) error {
		if err := s.resolve(ctx); err != nil {
			return err
		}
		if vet, err := wanted(s.report); !vet || err != nil {
			return err
		}
		if s.pinned.Remote != "" {
			return s.concludeHere(ctx)
		}
		return s.vet(ctx)
	})
}

func (p *Pipeline) delegateCandidate(ctx context.Context, request Request, wanted func(*reports.Report) (bool, error)) (*reports.Report, error) {
	task := p.NewTask(request)
	task.Step = StepResolve
	o, err := p.delegate(ctx, task)
	if err != nil {
		return nil, err
	}
	if vet, err := wanted(o.Report); !vet || err != nil {
		return o.Report, err
	}
	task = p.NewTask(request)
	if o, err = p.Workers(ctx, task); err == nil {
		_, err = p.Conclude(ctx, task, o)
	}
	if err == nil && o.Error != "" {
		err = errors.New(o.Error)
	}
	return o.Report, err
}
