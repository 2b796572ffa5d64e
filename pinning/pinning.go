// Package pinning turns a target into a reproducible image with fixed digests.
package pinning

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"vet.invalid/vet/internal/config/manifest"
	"vet.invalid/vet/internal/files/workdir"
	"vet.invalid/vet/internal/network/confine"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/pinning/internal/build"
	"vet.invalid/vet/pinning/internal/layer"
	"vet.invalid/vet/pinning/internal/proxy"
	"vet.invalid/vet/pinning/internal/snapshot"
	"vet.invalid/vet/reports"
)

// sourceRecipe is hashed first, so that another recipe can never give the same digest.
const sourceRecipe = "vet.source/v1"

// Options are what pinning needs of its caller.
type Options struct {
	Sandbox  sandbox.Runner
	Limits   sandbox.Limits
	Work     *workdir.Dir // holds the result for as long as it is open
	Cache    string
	Helper   string   // the path of vet-scan
	Private  []string // folders that must never be copied into an image
	Progress func(string)
	// Manifest, if set, pointed at the target and speaks for it.
	Manifest *manifest.Manifest
	// Pins are the dependencies that the source in a folder's manifest was once resolved to, if it is still PinnedFor.
	Pins      []reports.Package
	PinnedFor string
	// AsReleased gives a PyPI package only dependencies that were published by the time that it was.
	AsReleased bool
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
	sandbox.Program
}

// Pin resolves, locks and builds a target.
func Pin(ctx context.Context, targetText string, options Options) (*Pinned, error) {
	t, err := parseTarget(targetText)
	// Before any other error, which could tell what files there are.
	if refusal := confine.CheckFiles(ctx); refusal != nil && (t.local || t.kind == "" && !strings.Contains(targetText, ":")) {
		return nil, refusal
	} else if err != nil {
		return nil, err
	}
	p := &pinner{Options: options, pinned: &Pinned{}, job: &build.Job{
		Manifest: cmp.Or(options.Manifest, &manifest.Manifest{}), Helper: options.Helper, Sandbox: options.Sandbox, Limits: options.Limits, Work: options.Work, Progress: options.Progress,
		Snapshots: snapshot.Cache{Dir: options.Cache, Holds: &options.Work.Holds, Sandbox: options.Sandbox, Limits: options.Limits, Progress: options.Progress},
	}}
	if err := p.newApp(); err != nil {
		return nil, err
	}
	defer func() { _ = p.job.App.Close() }()
	err = p.build(ctx, t)
	p.recordDownloads(p.job.Decisions)
	if err != nil {
		return nil, err
	}
	if err := p.assemble(); err != nil {
		return nil, err
	}
	p.pinned.Same, p.pinned.Latest = p.fetched.again(p.pinned.Version)
	p.pinned.Contents, err = p.contents()
	return p.pinned, err
}

type pinner struct {
	Options
	job     *build.Job
	pinned  *Pinned
	fetched target // the last of the targets that pointed at each other
	listing string // of the source files, before anything was built
}

func (p *pinner) newApp() error {
	dir, err := p.Work.Sub("app")
	if err != nil {
		return err
	}
	if p.job.App != nil {
		_ = p.job.App.Close()
	}
	p.job.App, err = os.OpenRoot(dir)
	return err
}

func (p *pinner) build(ctx context.Context, t target) (err error) {
	p.pinned.Origin, p.pinned.Dir, p.fetched = t.origin(), sandbox.Workspace, t
	if !t.local && (t.kind == gitTarget || t.kind == bundleTarget || t.kind == remoteTarget) {
		if err := confine.CheckURL(ctx, t.name); err != nil {
			return err
		}
	}
	switch t.kind {
	case npmTarget:
		return p.job.NpmPackage(ctx, t.name, t.version)
	case pypiTarget:
		return p.job.PyPIPackage(ctx, t.name, t.version, p.AsReleased)
	case goTarget:
		p.listing, err = p.job.GoModule(ctx, t.name, t.version)
		return err
	case gitTarget:
		return p.buildGit(ctx, t)
	case imageTarget:
		return p.adoptImage(ctx, t)
	case bundleTarget:
		return p.buildBundle(ctx, t)
	case serverJSONTarget:
		return p.buildDescribed(ctx, t.name)
	case wasmTarget:
		return p.adoptModule(t.name)
	case remoteTarget:
		return p.adoptRemote(t)
	}
	return p.buildFolder(ctx, t.name, filepath.Base(t.name))
}

func (p *pinner) recordDownloads(decisions []proxy.Decision) {
	for _, d := range decisions {
		p.Downloaded(d.Request, d.Allowed, d.Status)
		if !d.Allowed {
			finding := blockedDownload.Finding(reports.StagePin, fmt.Sprintf("the install asked for %s, which is not a registry package", d.Request))
			finding.Subject = d.Request
			p.pinned.Findings = append(p.pinned.Findings, finding)
		}
	}
}

// assemble fills in the result from what the build found.
func (p *pinner) assemble() error {
	job, pinned, m := p.job, p.pinned, p.job.Manifest
	if len(job.Command) == 0 && pinned.Remote == "" {
		return errors.New("vet cannot tell how this server is started\n  next: add a vet.yaml with a line such as: command: [node, server.js]")
	}
	pinned.Name, pinned.Version = cmp.Or(m.Name, job.Name, pinned.Name), cmp.Or(job.Version, m.Version)
	pinned.Description, pinned.Manifest = m.Description+"\n"+job.Description, m
	pinned.SourceDigest = sourceDigest(p.listing, job.Lock)
	pinned.Command, pinned.Own, pinned.Scripts = job.Command, job.Own, job.Scripts
	pinned.Runtime, pinned.RuntimeVersion = job.Runtime.Name, job.Runtime.Version
	pinned.ScanMounts, pinned.ScanEnv = job.ScanWith.Mounts, job.ScanWith.Env
	if pinned.Image != nil {
		return nil
	}
	return p.pack()
}

// pack puts what was built on top of its runtime.
func (p *pinner) pack() error {
	p.Progress("packing the image")
	root, err := p.Work.Sub("root")
	if err != nil {
		return err
	}
	app, err := layer.Pack(p.job.App.Name(), sandbox.App[1:], root+".tar", root)
	if err != nil {
		return fmt.Errorf("pack the image: %w", err)
	}
	p.pinned.Layers, p.pinned.App = []string{p.job.Runtime.Root, root}, filepath.Join(root, sandbox.App)
	// The command is left to the approval: it may hold a credential, and the image is for anyone to pull.
	config := v1.Config{WorkingDir: sandbox.App, Env: []string{"PATH=" + sandbox.Path}, User: fmt.Sprint(sandbox.UserID)}
	p.pinned.Image, err = layer.Image(config, p.job.Runtime.Layer, app)
	return err
}

func sourceDigest(listing, lock string) string {
	return fmt.Sprintf("sha256:%x", sha256.Sum256(fmt.Appendf(nil, "%s\n%d\n%s%s", sourceRecipe, len(listing), listing, lock)))
}
