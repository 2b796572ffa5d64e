// Package pipeline takes a target through pinning, scanning, running and judging. It alone knows the order.
package pipeline

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"vet.invalid/vet/dynamic"
	"vet.invalid/vet/internal/clientconfig"
	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/internal/policy"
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
	rules := slices.Concat(pinning.Rules(), scanners.Rules(), dynamic.Rules(), registry.Rules(), clientconfig.Rules())
	slices.SortFunc(rules, func(a, b reports.Rule) int { return cmp.Compare(a.ID, b.ID) })
	return rules
}

// Pipeline vets submissions.
type Pipeline struct {
	Home     Home
	Policy   policy.Policy
	Registry *registry.Registry // nil for a dry run
	Progress func(string)
}

// Request is one submission.
type Request struct {
	Target      string
	Name, Owner string
	Env, Args   []string
	Sandbox     string
	Seed        uint64
}

// submission is a request on its way through the pipeline.
type submission struct {
	*Pipeline
	Request
	asReleased bool
	began      time.Time
	journal    *journal
	work       *workdir.Dir
	helper     string
	report     *reports.Report
	pinned     *pinning.Pinned
	plan       *launch.Plan
	files      scanners.FileResult
	seen       *dynamic.Observation
}

// Submit vets a target, and stores the result if the pipeline has a registry.
func (p *Pipeline) Submit(ctx context.Context, request Request) (*reports.Report, error) {
	return p.process(ctx, request, func(s *submission) error {
		if err := s.examine(ctx); err != nil {
			return err
		}
		if err := s.retryAsReleased(ctx); err != nil {
			return err
		}
		return s.conclude(ctx)
	})
}

// process pins a target and hands it to work, with the audit log told of the beginning and of any failure.
func (p *Pipeline) process(ctx context.Context, request Request, work func(*submission) error) (report *reports.Report, err error) {
	s := &submission{Pipeline: p, Request: request, journal: &journal{registry: p.Registry, subject: launch.WithoutCredentials(request.Target)}}
	s.report = &reports.Report{Schema: reports.Schema, Target: s.journal.subject, Seed: request.Seed, Timings: map[string]int64{}}
	if err := s.checkRequest(); err != nil {
		return nil, err
	}
	if s.work, err = workdir.New(p.Home.Work()); err != nil {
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

var validName = regexp.MustCompile(`^@?[\p{L}\p{N}_][\p{L}\p{N}\p{M}._~+/ -]{0,213}$`)

func checkName(name string) error {
	if !validName.MatchString(name) {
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
	if err := cmp.Or(checkSandbox(s.Sandbox), launch.CheckVariables(s.Env)); err != nil {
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
	s.pinned, err = pinning.Pin(ctx, s.Target, pinning.Options{
		Sandbox: dynamic.Native{Journal: s.journal}, Limits: s.Policy.Limits.ForBuild(), Work: s.work, Cache: s.Home.Cache(), Helper: s.helper,
		Private: []string{string(s.Home), s.Home.Cache()}, Progress: s.Progress, Downloaded: s.journal.downloaded, AsReleased: s.asReleased,
	})
	if err != nil {
		return err
	}
	image, err := s.pinned.Image.Digest()
	if err != nil {
		return err
	}
	r := s.report
	r.Name, r.Version, r.Source = cmp.Or(s.Name, s.pinned.Name), safetext.Clip(s.pinned.Version, 100), s.pinned.Origin
	r.Owner, r.Findings = cmp.Or(s.Owner, safetext.Clip(s.pinned.Manifest.Owner, 200)), s.pinned.Findings
	r.Digests = reports.Digests{Source: s.pinned.SourceDigest, Image: image.String()}
	r.Resolved, r.Timings["pin"] = s.pinned.Resolved, time.Since(s.began).Milliseconds()
	s.plan = launch.New(s.pinned.Program, s.pinned.Manifest, s.Env, s.Args)
	return checkName(r.Name)
}

// examine scans the files while the server runs.
func (s *submission) examine(ctx context.Context) error {
	if s.pinned.Remote != "" {
		return s.examineRemote(ctx)
	}
	var scanning time.Duration
	group, ctx := errgroup.WithContext(ctx)
	began := time.Now()
	group.Go(func() error {
		defer func() { scanning = time.Since(began) }()
		return s.scanFiles(ctx)
	})
	group.Go(func() error {
		defer func() { s.report.Timings["run"] = time.Since(began).Milliseconds() }()
		if err := s.observe(ctx); err != nil {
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
	addObservation(r, s.seen)
	s.addFiles()
	s.addReplay()
	return nil
}

func (s *submission) scanFiles(ctx context.Context) (err error) {
	s.files, err = scanners.Files(ctx, dynamic.Native{Journal: s.journal}, s.Policy.Limits.ForBuild(), s.helper, s.Home.Cache(), s.report.Name, s.pinned.Program)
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

func addObservation(r *reports.Report, seen *dynamic.Observation) {
	judged := seen.Judge()
	r.Findings = slices.Concat(r.Findings, judged.Findings, scanners.Text(seen.Said(), reports.StageDynamic))
	r.Permissions, r.Coverage = judged.Permissions, judged.Coverage
	if r.Surface = seen.Surface(); r.Surface != nil {
		r.Digests.Surface = surface.Digest(r.Surface)
	}
}

func (s *submission) addFiles() {
	r := s.report
	r.Findings, r.Coverage.Gaps = append(r.Findings, s.files.Findings...), append(r.Coverage.Gaps, s.files.Gaps...)
	r.Coverage.Files, r.Coverage.Packages = s.files.Files, s.files.Packages
}

// addReplay gives each finding of the run the command that repeats it. That holds no credential.
func (s *submission) addReplay() {
	command := []string{"vet", "submit", s.report.Target, "--dry-run", "--seed", fmt.Sprint(s.Seed)}
	for _, assignment := range s.Env {
		name, _, _ := strings.Cut(assignment, "=")
		command = append(command, "--env", name+"="+s.plan.Env[name])
	}
	if len(s.Args) > 0 {
		command = append(append(command, "--"), s.plan.Args[:min(len(s.Args), len(s.plan.Args))]...)
	}
	for i, f := range s.report.Findings {
		if f.Stage == reports.StageDynamic {
			s.report.Findings[i].Replay = safetext.ShellWords(command...)
		}
	}
}

func (s *submission) conclude(ctx context.Context) error {
	s.report.Timings["total"] = time.Since(s.began).Milliseconds()
	if s.Registry == nil {
		s.Policy.Judge(s.report)
		return nil
	}
	s.Progress("recording the result")
	var trace []byte
	var err error
	if s.seen != nil {
		s.journal.blocked(s.seen.Blocked())
		trace, err = json.Marshal(s.seen)
	}
	// What could not be logged must not be signed.
	if err = cmp.Or(err, s.journal.failure()); err != nil {
		return err
	}
	return s.Registry.Add(ctx, registry.Submission{Report: s.report, Image: s.pinned.Image, SBOM: s.files.SBOM, Trace: trace}, s.Policy.Judge)
}

// Rejudge applies today's rules and policy to a stored trace. The other findings stay as they were.
func Rejudge(report *reports.Report, trace []byte, rules policy.Policy) error {
	var seen dynamic.Observation
	if err := json.Unmarshal(trace, &seen); err != nil {
		return err
	}
	before, waivers := report.Coverage, map[string]*reports.Waiver{}
	report.Findings = slices.DeleteFunc(report.Findings, func(f reports.Finding) bool {
		waivers[f.ID] = f.Waiver
		return f.Stage == reports.StageDynamic
	})
	addObservation(report, &seen)
	report.Findings = reports.Arrange(report.Findings)
	for i, f := range report.Findings {
		report.Findings[i].Waiver = waivers[f.ID]
	}
	report.Coverage.Files, report.Coverage.Packages = before.Files, before.Packages
	for _, gap := range before.Gaps {
		if !slices.Contains(report.Coverage.Gaps, gap) {
			report.Coverage.Gaps = append(report.Coverage.Gaps, gap)
		}
	}
	rules.Judge(report)
	return nil
}
