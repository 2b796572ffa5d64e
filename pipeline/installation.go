package pipeline

import (
	"cmp"
	"context"

	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/policy"
	"vet.invalid/vet/registry"
)

// ownKernelChosen is the kind of the audit record by which an installation stays with gVisor.
const ownKernelChosen = "own-kernel"

const sharedKernelWarning = "servers run in a sandbox that shares this machine's kernel, so one fault in it " +
	"would give them all that vet can reach; set sandbox.minimum to own-kernel in the policy (docs/sandboxes.md)"

// SandboxOfInstallation returns the sandbox policy of a service or a shared gateway, and a warning if that shares the
// host's kernel. Where the policy leaves the choice open, a new installation takes gVisor for good, if a current one
// starts. One that has been used keeps what it had.
func SandboxOfInstallation(
	ctx context.Context, home Home, r *registry.Registry, inForce policy.Policy,
) (chosen sandbox.Policy, warning string, err error) {
	chosen = inForce.Sandbox
	if cmp.Or(chosen.Use, sandbox.Auto) == sandbox.Auto && chosen.Minimum != sandbox.OwnKernel {
		hasOwnKernel, err := settleOnOwnKernel(ctx, home, r, inForce)
		if err != nil {
			return chosen, "", err
		}
		if hasOwnKernel {
			chosen.Minimum = sandbox.OwnKernel
		}
	}
	if chosen.MayShareKernel() {
		warning = sharedKernelWarning
	}
	return chosen, warning, nil
}

// settleOnOwnKernel reports whether an installation has taken gVisor, and has it do so if it is new and can.
func settleOnOwnKernel(ctx context.Context, home Home, r *registry.Registry, inForce policy.Policy) (bool, error) {
	hasChosen, err := hasRecordOf(ctx, r, ownKernelChosen)
	if err != nil || hasChosen {
		return hasChosen, err
	}
	entries, err := r.List(ctx, registry.Query{Limit: 1})
	if err != nil || len(entries) > 0 {
		return false, err
	}
	hasServed, err := hasRecordOf(ctx, r, "run")
	if err != nil || hasServed {
		return false, err
	}
	inForce.Sandbox.Use = sandbox.GVisor
	tried := CheckSandbox(ctx, home, inForce)
	if !tried.OK || tried.Warning != "" {
		return false, nil
	}
	return true, r.Log(ctx, registry.Event{Kind: ownKernelChosen, Detail: map[string]any{"sandbox": tried.Detail}})
}

func hasRecordOf(ctx context.Context, r *registry.Registry, kind string) (bool, error) {
	first := registry.Filter{Kind: kind, Kinds: kind, Limit: 1} // Kind is exact, and Kinds has an index
	found := false
	err := r.ReadLog(ctx, first, func(registry.Record) error {
		found = true
		return nil
	})
	return found, err
}
