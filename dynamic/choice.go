package dynamic

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"vet.invalid/vet/dynamic/internal/box"
	"vet.invalid/vet/internal/sandbox"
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

// Open takes the first kind that the choice allows and that starts. It never takes one below the policy's minimum.
func Open(ctx context.Context, choice Choice) (*Sandbox, error) {
	var failures []error
	var passedOver []string
	for _, kind := range choice.candidates() {
		engine, err := choice.try(ctx, kind)
		if err == nil {
			return &Sandbox{Kind: kind, Passed: passedOver, engine: engine, journal: box.Unlogged{}}, nil
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		failures = append(failures, err)
		firstLine, _, _ := strings.Cut(err.Error(), "\n")
		passedOver = append(passedOver, firstLine)
	}
	return nil, errors.Join(failures...)
}

// wantedKind returns the kind that was asked for, or else the policy's, or else sandbox.Auto.
func (c Choice) wantedKind() string { return cmp.Or(c.Kind, c.Policy.Use, sandbox.Auto) }

// candidates returns the kinds to try, the preferred one first.
func (c Choice) candidates() []string {
	switch {
	case c.wantedKind() != sandbox.Auto:
		return []string{c.wantedKind()}
	case c.Policy.Minimum != sandbox.OwnKernel:
		return []string{sandbox.Native, sandbox.Docker}
	case c.Policy.DockerRuntime != "":
		return []string{sandbox.GVisor, sandbox.Docker}
	default:
		return []string{sandbox.GVisor}
	}
}

// try returns the engine of a kind, if that starts here and is as strong as the policy demands.
func (c Choice) try(ctx context.Context, kind string) (box.Engine, error) {
	needsOwnKernel := c.Policy.Minimum == sandbox.OwnKernel
	if needsOwnKernel && kind == sandbox.Native {
		return nil, tooWeakError(kind)
	}
	engine, err := c.openWorkingEngine(ctx, kind)
	if err != nil {
		return nil, fmt.Errorf("the %s sandbox cannot start: %w%s", kind, err, startHint(kind, err, readSysctl))
	}
	// Docker knows whether its runtime has a kernel of its own only once it has started a container.
	if needsOwnKernel && !engine.Traits().OwnKernel {
		engine.Close()
		return nil, tooWeakError(kind)
	}
	return engine, nil
}

func tooWeakError(kind string) error {
	return fmt.Errorf("the %s sandbox shares the host's kernel, which the policy's sandbox.minimum forbids\n"+
		"  next: use --sandbox gvisor", kind)
}

// openWorkingEngine opens an engine, and proves that it works by creating an empty sandbox.
func (c Choice) openWorkingEngine(ctx context.Context, kind string) (box.Engine, error) {
	engine, err := c.openEngine(ctx, kind)
	if err != nil {
		return nil, err
	}
	empty := sandbox.Spec{Command: []string{"/none"}, Dir: "/", Limits: c.Limits}
	trial, err := engine.Create(ctx, empty, box.Mode{}, box.Unlogged{})
	if err != nil {
		engine.Close()
		return nil, err
	}
	trial.Close()
	return engine, nil
}

// namespaceSysctls are the kernel settings that keep an ordinary user from making user namespaces.
var namespaceSysctls = []struct{ name, blockingValue, hint string }{
	{
		name:          "kernel/apparmor_restrict_unprivileged_userns",
		blockingValue: "1",
		hint: "AppArmor restricts user namespaces; give vet a profile with the userns rule, " +
			"or run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0",
	},
	{
		name:          "kernel/unprivileged_userns_clone",
		blockingValue: "0",
		hint:          "user namespaces are off; run: sudo sysctl kernel.unprivileged_userns_clone=1",
	},
	{
		name:          "user/max_user_namespaces",
		blockingValue: "0",
		hint:          "user namespaces are off; run: sudo sysctl user.max_user_namespaces=10000",
	},
}

// startHint returns a line that says what to do about a kind that needs user namespaces and did not start.
// It returns "" for any other kind, and for an error that has such a line already.
func startHint(kind string, err error, sysctl func(name string) string) string {
	needsNamespaces := kind == sandbox.Native || kind == sandbox.GVisor
	if !needsNamespaces || strings.Contains(err.Error(), "\n  next:") {
		return ""
	}
	for _, setting := range namespaceSysctls {
		if sysctl(setting.name) == setting.blockingValue {
			return "\n  next: " + setting.hint
		}
	}
	return "\n  next: it needs Linux 5.14 or later with user namespaces; " +
		"inside a container, its seccomp profile must allow them and /proc must be unmasked"
}

// readSysctl returns a kernel setting, or "" if this kernel does not have it.
func readSysctl(name string) string {
	value, _ := os.ReadFile("/proc/sys/" + name)
	return strings.TrimSpace(string(value))
}
