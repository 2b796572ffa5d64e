package pipeline

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"vet.invalid/vet/dynamic"
	"vet.invalid/vet/internal/mcp/surface"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/scanners"
)

// examine scans the files while the server runs.
func (s *submission) examine(ctx context.Context) error {
	if s.pinned.Remote != "" {
		return s.examineRemote(ctx)
	}
	if err := s.sandboxes.describe(ctx, s.report, s.pinned.Program); err != nil {
		return err
	}
	var scanning time.Duration
	group, either := errgroup.WithContext(ctx)
	began := time.Now()
	group.Go(func() error {
		defer func() { scanning = s.journal.phase("scan", began) }()
		return s.scanFiles(either)
	})
	group.Go(func() error {
		defer func() { s.report.Timings["run"] = s.journal.phase("run", began).Milliseconds() }()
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
	r.Launch = s.plan.Launch
	r.Timings["scan"], r.Timings["sandbox_start"] = scanning.Milliseconds(), s.seen.SandboxStart.Milliseconds()
	s.launchers = addObservation(r, s.seen).Launchers
	s.addReplay()
	s.addFiles()
	return nil
}

func (s *submission) scanFiles(ctx context.Context) (err error) {
	s.files, err = scanners.Files(ctx, s.sandboxes, s.Policy.Limits.ForBuild(), s.helper, s.workHome().Cache(), s.report.Name, s.pinned.Program)
	return err
}

func (s *submission) observe(ctx context.Context) error {
	watched, err := s.sandboxes.forServer(ctx, s.pinned.Program)
	if err != nil {
		return err
	}
	limits, m := s.Policy.Limits, s.pinned.Manifest
	s.seen, err = watched.Observe(ctx, dynamic.Config{
		Program: s.pinned.Program, Plan: s.plan, Examples: m.Examples, Seed: s.Seed,
		Limits: limits.ForServer(), StartLimit: time.Duration(limits.Start), CallLimit: time.Duration(limits.Call), PassBudget: time.Duration(limits.Pass),
		Progress: s.Progress,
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

func (s *submission) addFiles() {
	r := s.report
	r.Findings, r.Coverage.Gaps = scanners.Confirm(append(r.Findings, s.files.Findings...)), append(r.Coverage.Gaps, s.files.Gaps...)
	r.Coverage.Files, r.Coverage.Packages, r.Contents.Destinations = s.files.Files, s.files.Packages, s.files.Destinations
}

// addReplay gives each finding of the run the command that repeats it. That holds no credential.
func (s *submission) addReplay() {
	command := []string{"vet", "submit", s.report.Target, "--dry-run", "--seed", fmt.Sprint(s.Seed)}
	if s.report.Sandbox != sandbox.Native && s.report.Sandbox != sandbox.Wasm {
		command = append(command, "--sandbox", s.report.Sandbox)
	}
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
