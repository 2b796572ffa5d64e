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

	"golang.org/x/sync/errgroup"

	"vet.invalid/vet/dynamic"
	"vet.invalid/vet/internal/clientconfig"
	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/internal/lockfile"
	"vet.invalid/vet/internal/policy"
	"vet.invalid/vet/internal/recipe"
	"vet.invalid/vet/internal/safetext"
	"vet.invalid/vet/internal/surface"
	"vet.invalid/vet/internal/workdir"
	"vet.invalid/vet/pinning"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/scanners"
)

const nativeSandbox = "native"

// Rules returns every rule, by ID.
func Rules() []reports.Rule {
	rules := slices.Concat(pinning.Rules(), scanners.Rules(), dynamic.Rules(), registry.Rules(), clientconfig.Rules(), []reports.Rule{lockfile.Stale})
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

	scratch Home // if set, it stands in for a Home that is not to be made
}

func (p *Pipeline) workHome() Home { return cmp.Or(p.scratch, p.Home) }

// Request is one submission.
type Request struct {
	Target      string
	Name, Owner string
	Env, Args   []string
	Headers     []string // for a remote server, as "Name: ${VARIABLE}"
	Sandbox     string
	Seed        uint64
	Lock        LockUse

	earlier *recipe.Recipe // of the entry whose upstream this is
	unasked bool           // no one submitted it, so it is never signed
}

// NewSeed returns a random seed, small enough for JavaScript to hold exactly.
func NewSeed() uint64 { return rand.Uint64() >> 11 }

// submission is a request on its way through the pipeline.
type submission struct {
	*Pipeline
	Request
	asReleased bool
	lock       *lockfile.Lock
	began      time.Time
	journal    *journal
	work       *workdir.Dir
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
	return p.process(ctx, request, func(s *submission) error { return s.vet(ctx) })
}

func (s *submission) vet(ctx context.Context) error {
	if err := s.examine(ctx); err != nil {
		return err
	}
	if err := s.retryAsReleased(ctx); err != nil {
		return err
	}
	return s.conclude(ctx)
}

// process pins a target and hands it to work, with the audit log told of the beginning and of any failure.
func (p *Pipeline) process(ctx context.Context, request Request, work func(*submission) error) (report *reports.Report, err error) {
	s := &submission{Pipeline: p, Request: request, journal: &journal{registry: p.Registry, subject: launch.WithoutCredentials(request.Target)}}
	s.report = &reports.Report{Schema: reports.Schema, Target: s.journal.subject, Seed: request.Seed, Timings: map[string]int64{}}
	if err := s.checkRequest(); err != nil {
		return nil, err
	}
	if s.work, err = workdir.New(p.workHome().Work()); err != nil {
		return nil, err
	}
	defer s.work.Close()
	s.journal.note("submitted", map[string]any{"seed": request.Seed})
	if err = cmp.Or(s.journal.err, s.pin(ctx)); err == nil {
		err = work(s)
	}
	if err = cmp.Or(ctx.Err(), err); err != nil && s.report.Status == "" {
		s.journal.note("failed", map[string]any{"error": safetext.Clip(err.Error(), 500)})
		return nil, err
	}
	s.report.Timings["total"] = time.Since(s.began).Milliseconds()
	return s.report, nil
}

var validName = regexp.MustCompile(`^@?[\p{L}\p{N}_][\p{L}\p{N}\p{M}._~+/ -]*$`)

func checkName(name string) error {
	if !validName.MatchString(name) || utf8.RuneCountInString(name) > 214 {
		return fmt.Errorf("%q cannot be a name: it may hold letters, digits and . _ - /\n  next: choose one with --name", safetext.Clip(name, 80))
	}
	return nil
}

func (s *submission) checkRequest() (err error) {
	s.began = time.Now()
	if s.Name != "" {
		if err := checkName(s.Name); err != nil {
			return err
		}
	}
	if err := cmp.Or(checkSandbox(s.Sandbox), launch.CheckVariables(s.Env), s.readLock()); err != nil {
		return err
	}
	s.helper, err = findHelper()
	return err
}

func checkSandbox(name string) error {
	switch name {
	case "", "auto", nativeSandbox:
		return nil
	case "docker", "gvisor", "microvm", "wasm":
		return fmt.Errorf("the %s sandbox is not available in this version of vet\n  next: use --sandbox native", name)
	}
	return fmt.Errorf("there is no sandbox %q: choose auto, native, docker, gvisor, microvm or wasm", name)
}

func (s *submission) pin(ctx context.Context) (err error) {
	options := pinning.Options{
		Sandbox: dynamic.Native{Journal: s.journal}, Limits: s.Policy.Limits.ForBuild(), Work: s.work, Cache: s.workHome().Cache(), Helper: s.helper,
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
	r.Owner, r.Findings = cmp.Or(s.Owner, safetext.Clip(s.pinned.Manifest.Owner, 200)), s.pinned.Findings
	r.Digests = reports.Digests{Source: s.pinned.SourceDigest, Image: image.String()}
	r.Resolved, r.Timings["pin"] = s.pinned.Resolved, time.Since(s.began).Milliseconds()
	r.Contents, s.plan = s.pinned.Contents, launch.New(s.pinned.Program, s.pinned.Manifest, s.Env, s.Args)
	if s.earlier != nil {
		s.plan.Reshape(s.earlier.Shapes)
	}
	return checkName(r.Name)
}

// examine scans the files while the server runs.
func (s *submission) examine(ctx context.Context) error {
	if s.pinned.Remote != "" {
		return s.examineRemote(ctx)
	}
	var scanning time.Duration
	group, either := errgroup.WithContext(ctx)
	began := time.Now()
	group.Go(func() error {
		defer func() { scanning = time.Since(began) }()
		return s.scanFiles(either)
	})
	group.Go(func() error {
		defer func() { s.report.Timings["run"] = time.Since(began).Milliseconds() }()
		if err := s.observe(either); err != nil {
			return err
		}
		s.Progress("scanning its files")
		return nil
	})
	if err := group.Wait(); err != nil {
		return err
	}
	r := s.report
	r.Sandbox, r.Launch = nativeSandbox, s.plan.Launch
	r.Timings["scan"], r.Timings["sandbox_start"] = scanning.Milliseconds(), s.seen.SandboxStart.Milliseconds()
	s.launchers = addObservation(r, s.seen).Launchers
	s.addReplay()
	return s.addFiles(ctx)
}

func (s *submission) scanFiles(ctx context.Context) (err error) {
	s.files, err = scanners.Files(ctx, dynamic.Native{Journal: s.journal}, s.Policy.Limits.ForBuild(), s.helper, s.workHome().Cache(), s.report.Name, s.pinned.Program)
	return err
}

func (s *submission) observe(ctx context.Context) (err error) {
	limits, m := s.Policy.Limits, s.pinned.Manifest
	s.seen, err = dynamic.Observe(ctx, dynamic.Config{
		Program: s.pinned.Program, Plan: s.plan, Examples: m.Examples, Seed: s.Seed,
		Limits: limits.ForServer(), StartLimit: time.Duration(limits.Start), CallLimit: time.Duration(limits.Call), PassBudget: time.Duration(limits.Pass),
		Journal: s.journal, Progress: s.Progress,
	}, dynamic.Declared{Name: s.pinned.Name, Description: s.pinned.Description, Asked: m.Permissions})
	return err
}

func addObservation(r *reports.Report, seen *dynamic.Observation) dynamic.Judgement {
	judged := seen.Judge()
	r.Findings = slices.Concat(r.Findings, judged.Findings, scanners.Text(seen.Said(), reports.StageDynamic))
	r.Permissions, r.Coverage, r.Behaviour, r.Flows = judged.Permissions, judged.Coverage, judged.Behaviour, judged.Flows
	if r.Surface = seen.Surface(); r.Surface != nil {
		r.Digests.Surface = surface.Digest(r.Surface)
	}
	return judged
}

func (s *submission) addFiles(ctx context.Context) error {
	r := s.report
	r.Findings, r.Coverage.Gaps = scanners.Confirm(append(r.Findings, s.files.Findings...)), append(r.Coverage.Gaps, s.files.Gaps...)
	r.Coverage.Files, r.Coverage.Packages, r.Contents.Destinations = s.files.Files, s.files.Packages, s.files.Destinations
	return s.addSupplyChain(ctx, r, s.files.SBOM)
}

// addReplay gives each finding of the run the command that repeats it. That holds no credential.
func (s *submission) addReplay() {
	command := []string{"vet", "submit", s.report.Target, "--dry-run", "--seed", fmt.Sprint(s.Seed)}
	env, args := s.given()
	for _, assignment := range env {
		command = append(command, "--env", assignment)
	}
	if len(args) > 0 {
		command = append(append(command, "--"), args...)
	}
	for i, f := range s.report.Findings {
		if f.Stage == reports.StageDynamic {
			s.report.Findings[i].Replay = safetext.ShellWords(command...)
		}
	}
}
