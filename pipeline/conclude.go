package pipeline

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"vet.invalid/vet/internal/config/recipe"
	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/pinning"
	"vet.invalid/vet/pipeline/internal/changes"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/scanners"
)

// LockUse says what a submission does with its folder's vet.lock.
type LockUse int

// The uses of a lock.
const (
	CheckLock   LockUse = iota // if there is one
	RequireLock                // there must be one
	WriteLock
	IgnoreLock
)

func (s *submission) readLock() (err error) {
	info, statErr := os.Stat(s.Target)
	if isFolder := statErr == nil && info.IsDir(); !isFolder && (statErr == nil || strings.Contains(s.Target, ":")) && (s.Lock == RequireLock || s.Lock == WriteLock) {
		return fmt.Errorf("%s is not a folder, so it cannot have a %s\n  next: make one, with a vet.yaml whose source is the package", s.report.Target, pinning.LockName)
	} else if !isFolder || s.Lock == WriteLock || s.Lock == IgnoreLock {
		return nil
	}
	if s.lock, err = pinning.ReadLock(s.Target); err == nil && s.lock == nil && s.Lock == RequireLock {
		return fmt.Errorf("%s has no %s\n  next: vet lock %s", s.Target, pinning.LockName, safetext.ShellWords(s.Target))
	}
	return err
}

// settleLock writes the lock, or reports whether it is stale.
func (s *submission) settleLock() (stale bool, err error) {
	r := s.report
	actual := pinning.LockOf(r, s.pinned.Manifest.Source)
	if s.Lock == WriteLock && r.Digests.Surface != "" {
		return false, actual.Write(s.Target)
	} else if s.lock == nil {
		return false, nil
	}
	findings := s.lock.Check(actual)
	for _, change := range changes.Surfaces(s.lock.Surface, actual.Surface) {
		if len(findings) > 0 && len(findings[0].Evidence) < 8 && actual.Digests.Surface != "" {
			findings[0].Evidence = append(findings[0].Evidence, reports.Step{Action: change.Kind, Object: change.Message})
		}
	}
	r.Findings = append(r.Findings, findings...)
	return len(findings) > 0, nil
}

// evidence is all that examining a submission gave.
type evidence struct {
	registry.Submission
	stale bool // its lock is
}

func (s *submission) gather() (found evidence, err error) {
	found.Submission = registry.Submission{Report: s.report, Image: s.pinned.Image, SBOM: s.files.SBOM, Description: s.pinned.Description, Run: s.journal.run}
	if found.stale, err = s.settleLock(); err != nil {
		return found, err
	}
	var traceErr, recipeErr error
	if s.seen != nil && (s.Registry != nil || s.journal.keep) {
		s.journal.blocked(s.seen.Blocked())
		found.Trace, traceErr = json.Marshal(s.seen)
	}
	found.Recipe, recipeErr = s.recipe().Encode()
	s.report.Timings["total"] = time.Since(s.began).Milliseconds()
	// What could not be logged must not be signed.
	return found, errors.Join(traceErr, recipeErr, s.journal.failure())
}

func (s *submission) concludeHere(ctx context.Context) error {
	found, err := s.gather()
	if err == nil {
		_, err = s.conclude(ctx, found, s.earlier != nil)
	}
	return err
}

// conclude gives the verdict and, with a registry, stores it. What is unasked, as a re-scan's candidate is, is never signed.
func (p *Pipeline) conclude(ctx context.Context, found evidence, unasked bool) (id int64, err error) {
	r := found.Report
	if r.Sandbox != "" {
		if err := p.addSupplyChain(ctx, r, found.SBOM); err != nil {
			return 0, err
		}
	}
	compare := p.AddHistory
	if p.Service != nil {
		compare = p.Service.AddHistory
	}
	predecessor, err := compare(ctx, r)
	if err != nil {
		return 0, err
	}
	judge := func(r *reports.Report) {
		if p.Policy.JudgeUpdate(r, predecessor); unasked && r.Verdict == reports.Pass {
			r.Verdict, r.Reason = reports.Review, "nothing was found, but a re-scan signs nothing that it finds upstream"
		}
	}
	if p.Registry != nil && (!found.stale || len(p.Policy.Blocking(r.Findings)) > 1) {
		p.Progress("recording the result")
		found.Keys = scanners.NameKeys(r)
		return p.Registry.Add(ctx, found.Submission, judge)
	}
	if judge(r); found.stale {
		r.Verdict = reports.Reject // whatever policy makes of the rule
	}
	if p.Registry == nil {
		return 0, nil
	}
	failure := registry.Event{Kind: "failed", Subject: r.Target, Run: found.Run, Detail: map[string]any{"error": "its " + pinning.LockName + " is stale"}}
	return 0, p.Registry.Log(ctx, append(found.Events, failure)...)
}

// given returns the variables and arguments of the command line, with references in place of credentials.
func (s *submission) given() (env, args []string) {
	for _, assignment := range s.Env {
		name, _, _ := strings.Cut(assignment, "=")
		env = append(env, name+"="+s.plan.Env[name])
	}
	return env, slices.Clone(s.plan.Args[:min(len(s.Args), len(s.plan.Args))])
}

func (s *submission) recipe() recipe.Recipe {
	p := s.pinned
	r := recipe.Recipe{
		Same: launch.WithoutCredentials(p.Same), Latest: p.Latest, Manifest: s.plan.Scrubbed(p.Manifest), AsReleased: s.asReleased,
		Name: p.Name, Description: p.Description, Program: p.Program, Shapes: s.plan.Shapes, Launchers: s.launchers,
	}
	if s.uploadedAs != "" && p.Same == s.Target {
		r.Same = ""
	}
	r.Program.Command = s.plan.Command
	r.Env, r.Args = s.given()
	return r
}
