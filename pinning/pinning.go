// Package pinning turns a target into a reproducible image with fixed digests.
package pinning

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"vet.invalid/vet/internal/config/manifest"
	"vet.invalid/vet/internal/config/runtimes"
	"vet.invalid/vet/internal/files/workdir"
	"vet.invalid/vet/internal/network/confine"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/pinning/internal/build"
	"vet.invalid/vet/pinning/internal/snapshot"
	"vet.invalid/vet/reports"
)

// Options are what pinning needs of its caller.
type Options struct {
	Sandbox  sandbox.Runner
	Limits   sandbox.Limits
	Work     *workdir.Dir // holds the result for as long as it is open
	Cache    string
	Helper   string   // the path of vet-scan
	Private  []string // folders that must never be copied into an image
	Progress func(string)
	// Manifest, if set, pointed at the target, and is used in place of the target's own.
	Manifest *manifest.Manifest
	// Pins are the dependencies that the source PinnedFor was once resolved to. They apply only if a folder's
	// manifest still names that source.
	Pins      []reports.Package
	PinnedFor string
	// AsReleased gives a PyPI package only dependencies that were published by the time that it was.
	AsReleased bool
	// AsFiles takes a folder as it is, to be scanned and never started. It need hold no server.
	AsFiles bool
	// Extras are given to a PyPI package that is asked for with none.
	Extras []string
	// Runtimes bears on which interpreter and programs it gets, and Sources on where they come from.
	Runtimes runtimes.Request
	Sources  runtimes.Sources
	// Watcher runs the install scripts and source builds whose output is kept. Without one, Sandbox runs them.
	Watcher sandbox.Watcher
	// OpenImageBuilder is called if there is a Dockerfile to build. Without it, none is.
	OpenImageBuilder func(context.Context) (sandbox.ImageBuilder, error)
	// TrustedRoot returns the trusted_root.json for provenance. Without it, Sigstore's is fetched when it is needed.
	TrustedRoot func() ([]byte, error)
	// Downloaded is told each decision of the package proxy, also when the build fails.
	Downloaded func(request string, allowed bool, status int)
}

// Pinned is a submission fixed as an image.
type Pinned struct {
	Name, Version, Description string
	Origin                     string // where it comes from, without a version
	Resolved                   string // the commit or digest that a git reference or an image's tag stood for
	Remote                     string // the URL of a hosted server, which has no Program
	Same, Latest               string // targets for this very version, and for the newest if the source has releases
	Contents                   reports.Contents
	Manifest                   *manifest.Manifest
	SourceDigest               string
	Findings                   []reports.Finding
	RuntimeOrigin              runtimes.Origin     // empty if vet did not choose its runtime
	Provenance                 *reports.Provenance // nil unless it is a package of npm or PyPI
	sandbox.Program

	runtime snapshot.Runtime // for Complete
}

// Pin resolves, locks and builds a target.
func Pin(ctx context.Context, targetText string, options Options) (*Pinned, error) {
	ctx = confine.ForOwnUser(ctx)
	t, err := parseTarget(targetText)
	// This comes before the parser's error, which could tell what files there are.
	if namesHostPath(targetText, t) {
		if err := confine.CheckFiles(ctx); err != nil {
			return nil, err
		}
	}
	if err != nil {
		return nil, err
	}
	p := newPinner(options)
	if err := p.openEmptyApp(); err != nil {
		return nil, err
	}
	defer p.closeApp()
	server, err := p.build(ctx, t)
	p.reportDownloads()
	if err != nil {
		return nil, err
	}
	if err := p.job.CheckRuntime(server.Runtime.Name); err != nil {
		return nil, err
	}
	published := p.startProvenance(ctx, server)
	pinned, err := p.assemble(ctx, server)
	if err != nil {
		return nil, err
	}
	pinned.Provenance = <-published
	return pinned, nil
}

// pinner pins one target.
type pinner struct {
	Options
	job      *build.Job // its Manifest and App change as one target leads to another
	findings []reports.Finding
	// dockerfile is the file that the target named, in whose folder the server lies.
	dockerfile string
}

func newPinner(options Options) *pinner {
	job := &build.Job{
		Manifest: cmp.Or(options.Manifest, &manifest.Manifest{}),
		Helper:   options.Helper,
		Sandbox:  options.Sandbox,
		Watcher:  options.Watcher,
		Limits:   options.Limits,
		Work:     options.Work,
		Progress: options.Progress,
		Runtimes: options.Runtimes,
		Snapshots: snapshot.Cache{
			Sources:  options.Sources,
			Dir:      options.Cache,
			Holds:    &options.Work.Holds,
			Sandbox:  options.Sandbox,
			Limits:   options.Limits,
			Progress: options.Progress,
		},
	}
	return &pinner{Options: options, job: job}
}

// openEmptyApp gives the job a new folder to build in.
func (p *pinner) openEmptyApp() error {
	dir, err := p.Work.Sub("app")
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	p.closeApp()
	p.job.App = build.App{Root: root}
	p.job.Packed = nil
	return nil
}

func (p *pinner) closeApp() {
	if p.job.App.Root != nil {
		_ = p.job.App.Close()
	}
}

// reportDownloads tells the caller of every download, and makes a finding of each that was refused.
func (p *pinner) reportDownloads() {
	for _, decision := range p.job.Decisions {
		p.Downloaded(decision.Request, decision.Allowed, decision.Status)
		if decision.Allowed {
			continue
		}
		message := fmt.Sprintf("the install asked for %s, which is not a registry package", decision.Request)
		finding := blockedDownload.Finding(reports.StagePin, message)
		finding.Subject = decision.Request
		p.findings = append(p.findings, finding)
	}
}
