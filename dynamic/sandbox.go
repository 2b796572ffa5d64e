package dynamic

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"vet.invalid/vet/dynamic/internal/box"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/internal/text/safetext"
)

// Choice is what decides the kind of sandbox.
type Choice struct {
	Kind   string // the policy's if empty
	Policy sandbox.Policy
	Limits sandbox.Limits // that most of its jobs will have
	// Work returns a folder that outlasts the Sandbox. The native one needs none.
	Work func() (string, error)
	// Serving is set when the same image will be started again by other processes.
	Serving bool
}

// Sandbox makes sandboxes of one kind, which has been seen to start on this machine.
type Sandbox struct {
	Kind string
	// Passed says why each kind that auto would rather have taken was not.
	Passed []string

	engine  box.Engine
	journal sandbox.Journal
}

// Open takes the first kind that the choice allows and that starts. It never takes one below the policy's minimum.
func Open(ctx context.Context, choice Choice) (*Sandbox, error) {
	kinds := []string{cmp.Or(choice.Kind, choice.Policy.Use, sandbox.Auto)}
	switch {
	case kinds[0] != sandbox.Auto:
	case choice.Policy.Minimum != sandbox.OwnKernel:
		kinds = []string{sandbox.Native, sandbox.Docker}
	case choice.Policy.DockerRuntime != "":
		kinds = []string{sandbox.GVisor, sandbox.Docker}
	default:
		kinds = []string{sandbox.GVisor}
	}
	var failures []error
	var passed []string
	for _, kind := range kinds {
		engine, err := choice.try(ctx, kind)
		if err == nil {
			return &Sandbox{Kind: kind, Passed: passed, engine: engine, journal: box.Unlogged{}}, nil
		} else if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		failure, _, _ := strings.Cut(err.Error(), "\n")
		failures, passed = append(failures, err), append(passed, failure)
	}
	return nil, errors.Join(failures...)
}

func (c Choice) try(ctx context.Context, kind string) (box.Engine, error) {
	errTooWeak := fmt.Errorf("the %s sandbox shares the host's kernel, which the policy's sandbox.minimum forbids\n  next: use --sandbox gvisor", kind)
	if kind == sandbox.Native && c.Policy.Minimum == sandbox.OwnKernel {
		return nil, errTooWeak
	}
	engine, err := c.engine(ctx, kind)
	if err == nil {
		if err = c.startOne(ctx, engine); err != nil {
			engine.Close()
		}
	}
	if err != nil {
		return nil, fmt.Errorf("the %s sandbox cannot start: %w%s", kind, err, advice(kind, err))
	}
	if c.Policy.Minimum == sandbox.OwnKernel && !engine.Traits().OwnKernel {
		engine.Close()
		return nil, errTooWeak
	}
	return engine, nil
}

// startOne puts up a sandbox with nothing in it.
func (c Choice) startOne(ctx context.Context, engine box.Engine) error {
	b, err := engine.Create(ctx, sandbox.Spec{Command: []string{"/none"}, Dir: "/", Limits: c.Limits}, box.Mode{}, box.Unlogged{})
	if err == nil {
		b.Close()
	}
	return err
}

func advice(kind string, err error) string {
	if strings.Contains(err.Error(), "\n  next:") || kind != sandbox.Native && kind != sandbox.GVisor {
		return ""
	}
	for _, setting := range []struct{ file, blocking, advice string }{
		{"kernel/apparmor_restrict_unprivileged_userns", "1", "AppArmor restricts user namespaces; give vet a profile with the userns rule, or run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0"},
		{"kernel/unprivileged_userns_clone", "0", "user namespaces are off; run: sudo sysctl kernel.unprivileged_userns_clone=1"},
		{"user/max_user_namespaces", "0", "user namespaces are off; run: sudo sysctl user.max_user_namespaces=10000"},
	} {
		if value, _ := os.ReadFile("/proc/sys/" + setting.file); strings.TrimSpace(string(value)) == setting.blocking {
			return "\n  next: " + setting.advice
		}
	}
	return "\n  next: it needs Linux 5.14 or later with user namespaces; inside a container, its seccomp profile must allow them and /proc must be unmasked"
}

// Detail says how it is set up here.
func (s *Sandbox) Detail() string { return safetext.Line(s.engine.Traits().Detail) }

// Strength is sandbox.SharedKernel or sandbox.OwnKernel.
func (s *Sandbox) Strength() string {
	if s.engine.Traits().OwnKernel {
		return sandbox.OwnKernel
	}
	return sandbox.SharedKernel
}

// Logged returns the same Sandbox, with a journal for its jobs and passes.
func (s *Sandbox) Logged(journal sandbox.Journal) *Sandbox {
	logged := *s
	logged.journal = journal
	return &logged
}

// Run implements sandbox.Runner.
func (s *Sandbox) Run(ctx context.Context, spec sandbox.Spec) (sandbox.Result, error) {
	spec.Limits.Time *= time.Duration(s.engine.Traits().Slowness)
	return box.Run(ctx, s.engine, spec, s.journal)
}

// Close removes what its sandboxes shared.
func (s *Sandbox) Close() { s.engine.Close() }
