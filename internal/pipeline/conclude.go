package pipeline

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/internal/lockfile"
	"vet.invalid/vet/internal/recipe"
	"vet.invalid/vet/internal/safetext"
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
	if isFolder := statErr == nil && info.IsDir(); !isFolder && (s.Lock == RequireLock || s.Lock == WriteLock) {
		return fmt.Errorf("%s is not a folder, so it cannot have a %s\n  next: make one, with a vet.yaml whose source is the package", s.report.Target, lockfile.Name)
	} else if !isFolder || s.Lock == WriteLock || s.Lock == IgnoreLock {
		return nil
	}
	if s.lock, err = lockfile.Read(s.Target); err == nil && s.lock == nil && s.Lock == RequireLock {
		return fmt.Errorf("%s has no %s\n  next: vet lock %s", s.Target, lockfile.Name, safetext.ShellWords(s.Target))
	}
	return err
}

// settleLock writes the lock, or reports whether it is stale.
func (s *submission) settleLock() (stale bool, err error) {
	r := s.report
	actual := lockfile.Of(r, s.pinned.Manifest.Source)
	if s.Lock == WriteLock && r.Digests.Surface != "" {
		return false, actual.Write(s.Target)
	} else if s.lock == nil {
		return false, nil
	}
	findings := s.lock.Check(actual)
	r.Findings = append(r.Findings, findings...)
	return len(findings) > 0, nil
}

func (s *submission) conclude(ctx context.Context) error {
	r := s.report
	stale, err := s.settleLock()
	if err != nil {
		return err
	}
	predecessor, err := s.addHistory(ctx, r)
	if err != nil {
		return err
	}
	judge := func(r *reports.Report) {
		if s.Policy.JudgeUpdate(r, predecessor); s.unasked && r.Verdict == reports.Pass {
			r.Verdict, r.Reason = reports.Review, "nothing was found, but a re-scan signs nothing that it finds upstream"
		}
	}
	r.Timings["total"] = time.Since(s.began).Milliseconds()
	if s.Registry == nil || stale && len(s.Policy.Blocking(r.Findings)) <= 1 {
		if judge(r); stale {
			r.Verdict = reports.Reject // whatever policy makes of the rule
			s.journal.note("failed", map[string]any{"error": "its " + lockfile.Name + " is stale"})
		}
		return nil
	}
	return s.store(ctx, judge)
}

func (s *submission) store(ctx context.Context, judge func(*reports.Report)) error {
	s.Progress("recording the result")
	stored := registry.Submission{Report: s.report, Image: s.pinned.Image, SBOM: s.files.SBOM, Keys: scanners.NameKeys(s.report)}
	var traceErr, recipeErr error
	if s.seen != nil {
		s.journal.blocked(s.seen.Blocked())
		stored.Trace, traceErr = json.Marshal(s.seen)
	}
	stored.Recipe, recipeErr = s.recipe().Encode()
	// What could not be logged must not be signed.
	if err := cmp.Or(errors.Join(traceErr, recipeErr), s.journal.failure()); err != nil {
		return err
	}
	return s.Registry.Add(ctx, stored, judge)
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
	r.Program.Command = s.plan.Command
	r.Env, r.Args = s.given()
	return r
}
