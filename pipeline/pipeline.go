// Package pipeline takes a target through pinning, scanning, running and judging. It alone knows the order.
package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"time"
	"unicode/utf8"

	"vet.invalid/vet/dynamic"
	"vet.invalid/vet/internal/config/recipe"
	"vet.invalid/vet/internal/files/workdir"
	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/internal/network/confine"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/pinning"
	"vet.invalid/vet/policy"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/scanners"
)

// Rules returns every rule, by ID.
func Rules() []reports.Rule {
	rules := slices.Concat(pinning.Rules(), scanners.Rules(), dynamic.Rules(), registry.Rules())
	slices.SortFunc(rules, func(a, b reports.Rule) int { return cmp.Compare(a.ID, b.ID) })
	return rules
}

// Pipeline vets submissions.
type Pipeline struct {
	Home     Home
	Policy   policy.Policy
	Registry *registry.Registry // nil for a dry run
	History  *registry.Registry // what a submission is compared with, if anything
	Progress func(string)
	Service  Service // if set, it stands in for History
	// Workers, if set, do all that a re-scan does with a server.
	Workers func(context.Context, Task) (Outcome, error)

	scratch Home // if set, it stands in for a Home that is not to be made
}

// Service is a registry elsewhere, that a dry run or a scan is compared with.
type Service interface {
	AddHistory(context.Context, *reports.Report) (predecessor *reports.Report, err error)
	Approved(context.Context) ([]registry.Entry, error)
}

func (p *Pipeline) workHome() Home { return cmp.Or(p.scratch, p.Home) }

// Request is one submission.
type Request struct {
	Target      string
	Name, Owner string
	Env, Args   []string
	Headers     []string // for a remote server, as "Name: ${VARIABLE}"
	Sandbox     string
	OwnKernel   bool // whatever the policy's minimum
	Seed        uint64
	Lock        LockUse

	DefaultOwner string // if neither the request nor the manifest names one

	earlier *recipe.Recipe // of the entry whose upstream this is. No one submitted it, so it is never signed
}

// NewSeed returns a random seed, small enough for JavaScript to hold exactly.
func NewSeed() uint64 { return rand.Uint64() >> 11 }

// submission is a request on its way through the pipeline.
type submission struct {
	*Pipeline
	Request
	asReleased bool
	uploadedAs string // its source, if it was uploaded
	lock       *pinning.Lock
	began      time.Time
	journal    *journal
	work       *workdir.Dir
	sandboxes  *sandboxes
	helper     string
	report     *reports.Report
	pinned     *pinning.Pinned
	plan       *launch.Plan
	files      scanners.FileResult
	seen       *dynamic.Observation
	launchers  []string
}

// Submit vets a target, and stores the result if the pipeline has a registry.
func (p *Pipeline) Submit(ctx context.Context, request Request) (*reports.Report, error) {
	return p.newSubmission(request).process(ctx, func(s *submission) error { return s.vet(ctx) })
}

func (p *Pipeline) newSubmission(request Request) *submission {
	shown := launch.WithoutCredentials(request.Target)
	return &submission{
		Pipeline: p, Request: request, began: time.Now(), journal: &journal{registry: p.Registry, subject: shown, run: newRun()},
		report: &reports.Report{Schema: reports.Schema, Target: shown, Seed: request.Seed, Timings: map[string]int64{}},
	}
}

func (s *submission) vet(ctx context.Context) error {
	return s.examineThen(ctx, func(s *submission) error { return s.concludeHere(ctx) })
}

func (s *submission) examineThen(ctx context.Context, finish func(*submission) error) error {
	if err := s.examine(ctx); err != nil {
		return err
	}
	if err := s.retryAsReleased(ctx); err != nil {
		return err
	}
	return finish(s)
}

// process pins a target and hands it to work, with the audit log told of the beginning and of any failure.
func (s *submission) process(ctx context.Context, work func(*submission) error) (report *reports.Report, err error) {
	if err := s.checkRequest(ctx); err != nil {
		return nil, err
	}
	if err := s.setUp(ctx); err != nil {
		return nil, err
	}
	defer s.clearUp()
	s.journal.note("submitted", map[string]any{"seed": s.Seed})
	if err = cmp.Or(s.journal.err, s.pin(ctx)); err == nil {
		err = work(s)
	}
	if err = cmp.Or(ctx.Err(), err); err != nil && s.report.Status == "" {
		s.journal.note("failed", map[string]any{"error": safetext.Clip(err.Error(), 500), "ms": time.Since(s.began).Milliseconds()})
		return nil, err
	}
	s.report.Timings["total"] = time.Since(s.began).Milliseconds()
	return s.report, nil
}

// setUp opens a sandbox that was asked for by name at once, so that its absence is not found out after a long build.
func (s *submission) setUp(ctx context.Context) (err error) {
	if s.helper, err = findHelper(); err != nil {
		return err
	}
	if s.work, err = workdir.New(s.workHome().Work()); err != nil {
		return err
	}
	inForce := s.Policy
	if s.OwnKernel {
		inForce.Sandbox.Minimum = sandbox.OwnKernel
	}
	if s.sandboxes = newSandboxes(inForce, s.Sandbox, s.work, s.journal); s.Sandbox == "" || s.Sandbox == sandbox.Auto {
		return nil
	}
	s.Progress("starting the " + s.Sandbox + " sandbox")
	if _, err = s.sandboxes.open(ctx, s.Sandbox); err != nil {
		s.clearUp()
	}
	return err
}

func (s *submission) clearUp() {
	s.sandboxes.close()
	s.work.Close()
}

var validName = regexp.MustCompile(`^@?[\p{L}\p{N}_][\p{L}\p{N}\p{M}._~+/ -]*$`)

func checkName(name string) error {
	if !validName.MatchString(name) || utf8.RuneCountInString(name) > 214 {
		return fmt.Errorf("%q cannot be a name: it may hold letters, digits and . _ - /\n  next: choose one with --name", safetext.Clip(name, 80))
	}
	return nil
}

// Check finds what is wrong with a request, without touching its target.
func (r Request) Check() error {
	if r.Name != "" {
		if err := checkName(r.Name); err != nil {
			return err
		}
	}
	return cmp.Or(checkHeaders(r.Headers), sandbox.CheckKind(r.Sandbox), launch.CheckVariables(r.Env))
}

func (s *submission) checkRequest(ctx context.Context) error {
	if err := s.Check(); err != nil || confine.CheckFiles(ctx) != nil {
		return err
	}
	return s.readLock()
}

func (s *submission) pin(ctx context.Context) (err error) {
	options := pinning.Options{
		Sandbox: s.sandboxes, Limits: s.Policy.Limits.ForBuild(), Work: s.work, Cache: s.workHome().Cache(), Helper: s.helper,
		Private: []string{string(s.Home), s.Home.Cache()}, Progress: s.Progress, Downloaded: s.journal.downloaded,
	}
	if s.lock != nil {
		options.Pins, options.PinnedFor = s.lock.Pins(), s.lock.Target
	}
	if s.earlier != nil && s.earlier.Manifest.Source != "" {
		options.Manifest = s.earlier.Manifest
	}
	options.AsReleased = s.asReleased || s.earlier != nil && s.earlier.AsReleased
	if s.pinned, err = pinning.Pin(ctx, s.Target, options); err != nil {
		return err
	}
	s.asReleased = options.AsReleased
	image, err := s.pinned.Image.Digest()
	if err != nil {
		return err
	}
	r := s.report
	r.Name, r.Version, r.Source = cmp.Or(s.Name, s.pinned.Name), safetext.Clip(s.pinned.Version, 100), s.pinned.Origin
	r.Owner, r.Findings = safetext.Clip(cmp.Or(s.Owner, s.pinned.Manifest.Owner, s.DefaultOwner), 200), s.pinned.Findings
	if s.uploadedAs != "" && s.pinned.Same == s.Target {
		r.Source = s.uploadedAs
	}
	s.journal.phase("pin", s.began)
	r.Digests = reports.Digests{Source: s.pinned.SourceDigest, Image: image.String()}
	r.Resolved, r.Timings["pin"] = s.pinned.Resolved, time.Since(s.began).Milliseconds()
	r.Contents, s.plan = s.pinned.Contents, launch.New(s.pinned.Program, s.pinned.Manifest, s.Env, s.Args)
	if s.earlier != nil {
		s.plan.Reshape(s.earlier.Shapes)
	}
	return checkName(r.Name)
}
