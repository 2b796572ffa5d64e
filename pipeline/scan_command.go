package pipeline

import (
	"context"
	"os"

	"vet.invalid/vet/internal/files/workdir"
	"vet.invalid/vet/internal/network/confine"
	"vet.invalid/vet/reports"
)

// Scan reads a target, a skill, a saved listing or a client's configuration.
// It starts no server and stores nothing.
func (p *Pipeline) Scan(ctx context.Context, request Request) (*reports.Report, error) {
	ctx = confine.ForOwnUser(ctx)
	report, err := p.scanByKind(ctx, request)
	if err != nil {
		return nil, err
	}
	if err := p.addLookalikeNames(ctx, report); err != nil {
		return nil, err
	}
	p.addCompanyFindings(report, nil)
	p.addSecondOpinion(ctx, report)
	p.Policy.Judge(report)
	return report, nil
}

func (p *Pipeline) scanByKind(ctx context.Context, request Request) (*reports.Report, error) {
	if folder, isSkill := skillFolder(request.Target); isSkill {
		return p.scanSkill(ctx, request, folder)
	}
	report, err := p.scanDocument(ctx, request.Target)
	if report != nil || err != nil {
		return report, err
	}
	return p.scanTarget(ctx, request, false)
}

// scanTarget pins and scans a server or, if asFiles is set, a folder that need hold none.
func (p *Pipeline) scanTarget(ctx context.Context, request Request, asFiles bool) (*reports.Report, error) {
	scanning := *p
	// The state folder is used for its cache if it is there, but a scan does not create one.
	if _, err := os.Stat(p.Home.Work()); err != nil {
		scratch, err := workdir.New(os.TempDir())
		if err != nil {
			return nil, err
		}
		defer scratch.Close()
		scanning.scratch = Home(scratch.Path)
	}
	request.Seed = 0
	request.Lock = IgnoreLock
	s := newSubmission(request)
	s.asFiles = asFiles
	scan := func(e *examiner, s submission) (*reports.Report, error) { return p.scanWithoutRunning(ctx, e, s) }
	return scanning.withExaminer(ctx, s, p.newJournal(s.shownTarget), scan)
}

func (p *Pipeline) scanWithoutRunning(ctx context.Context, e *examiner, s submission) (*reports.Report, error) {
	resolved, err := e.resolve(ctx, s)
	if err != nil {
		return nil, err
	}
	report := resolved.report
	p.addProvenance(report)
	if resolved.pinned.isHosted() {
		return report, nil
	}
	e.progress("scanning its files")
	read, err := e.scan(ctx, resolved.pinned)
	if err != nil {
		return nil, err
	}
	addFiles(report, read.FileResult)
	if err := p.addSupplyChain(ctx, report, read.SBOM); err != nil {
		return nil, err
	}
	report.Coverage.Limits = append(report.Coverage.Limits,
		"what it advertises and does when it runs; vet submit shows that")
	return report, nil
}
