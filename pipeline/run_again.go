package pipeline

import (
	"context"
	"errors"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"vet.invalid/vet/internal/config/recipe"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/pipeline/internal/journal"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
)

// storedEntry is an entry, with what it takes to vet it again.
type storedEntry struct {
	registry.Entry
	report *reports.Report // with the rights that were seen, not those that were granted
	recipe *recipe.Recipe
}

func (p *Pipeline) load(ctx context.Context, entry registry.Entry) (storedEntry, error) {
	report, err := p.Registry.Observed(ctx, entry)
	if err != nil {
		return storedEntry{}, err
	}
	encoded, err := p.Registry.Recipe(entry)
	if err != nil {
		return storedEntry{}, err
	}
	decoded, err := recipe.Decode(encoded)
	if err != nil {
		return storedEntry{}, err
	}
	decoded.Version = entry.Version
	return storedEntry{Entry: entry, report: report, recipe: decoded}, nil
}

func (s storedEntry) isHosted() bool { return s.report.Sandbox == "" }

// resubmit returns a submission of target, with the entry's name, owner and settings and a new seed.
func (s storedEntry) resubmit(target string) submission {
	request := Request{
		Target: target,
		Name:   s.Name,
		Owner:  s.Owner,
		Env:    s.recipe.Env,
		Args:   s.recipe.Args,
		Seed:   NewSeed(),
		Lock:   IgnoreLock,

		MayUseSignIn: s.report.Launch.SignIn != nil,
	}
	// What was vetted behind a kernel of its own is not run again behind less.
	if isolation := s.report.Isolation; isolation != nil && isolation.Strength == sandbox.OwnKernel {
		request.Sandbox = s.report.Sandbox
		request.OwnKernel = s.report.Sandbox == sandbox.Docker // only Docker can be either, by its runtime
	}
	for name, value := range s.report.Launch.Headers {
		request.Headers = append(request.Headers, name+": "+value)
	}
	return newSubmission(request).following(s.recipe)
}

// runAgain runs an entry's image with a new seed, and judges it by today's rules and advisories.
// It stores nothing but audit records.
func (p *Pipeline) runAgain(ctx context.Context, stored storedEntry, how depth) (*reports.Report, error) {
	s := stored.resubmit(stored.recipe.Same)
	s.isBrief = how == briefRun
	examine := p.examineAgainHere
	if p.Workers != nil {
		examine = p.examineAgainByWorker
	}
	report, sbom, err := examine(ctx, s, stored)
	if err != nil {
		return nil, err
	}
	if err := p.addSupplyChain(ctx, report, sbom); err != nil {
		return nil, err
	}
	p.addCompanyFindings(report, nil)
	p.Policy.Judge(report)
	return report, p.Registry.ApplyWaivers(ctx, report)
}

func (p *Pipeline) examineAgainByWorker(
	ctx context.Context, s submission, stored storedEntry,
) (*reports.Report, []byte, error) {
	task := p.newRescanTask(s, stepAgain)
	task.Old = stored.report
	outcome, err := p.delegate(ctx, task)
	if err != nil {
		return nil, nil, err
	}
	_, store := p.Registry.Stores()
	sbom, err := store.Get(outcome.SBOM)
	return outcome.Report, sbom, err
}

func (p *Pipeline) examineAgainHere(
	ctx context.Context, s submission, stored storedEntry,
) (*reports.Report, []byte, error) {
	image, err := p.Registry.Image(stored.Entry)
	if err != nil {
		return nil, nil, err
	}
	log := p.newJournal(stored.report.Name)
	report, sbom, err := p.examineStored(ctx, s, image, stored.report, log)
	return report, sbom, errors.Join(err, log.Flush())
}

// examineStored scans and runs a stored image, whose entry has the report old. It returns the new report and SBOM.
func (p *Pipeline) examineStored(
	ctx context.Context, s submission, image v1.Image, old *reports.Report, log *journal.Journal,
) (*reports.Report, []byte, error) {
	e, err := p.openExaminer(ctx, s.Request, log)
	if err != nil {
		return nil, nil, err
	}
	defer e.close()
	pinned, err := e.unpack(s, image, old)
	if err != nil {
		return nil, nil, err
	}
	read, seen, err := sideBySide(ctx, pinned, e.scan, e.run)
	if err != nil {
		return nil, nil, err
	}
	report := assemble(s, pinned, read, seen)
	e.logBlocked(seen)
	log.Note("ran-again", map[string]any{"image": old.Digests.Image, "ms": e.elapsed()})
	return report, read.SBOM, nil
}
