package gateway

import (
	"cmp"
	"context"

	"vet.invalid/vet/gateway/internal/flows"
	"vet.invalid/vet/gateway/internal/guard"
	"vet.invalid/vet/gateway/internal/jsonrpc"
	"vet.invalid/vet/gateway/internal/quarantine"
	"vet.invalid/vet/gateway/internal/session"
	"vet.invalid/vet/gateway/internal/transport"
	"vet.invalid/vet/registry"
)

// admit verifies an approval and prepares its server. It returns the way to open a session that ends with ctx.
func (g *Gateway) admit(ctx context.Context, reference string, u user) (transport.Open, error) {
	s, err := g.ready(ctx, reference, u)
	if err != nil {
		return nil, err
	}
	mode := cmp.Or(g.config.Policy.Gateway.Flows, guard.Log)
	resolve := func(method string, params jsonrpc.Object) (flows.Call, bool) {
		if !flows.IsCall(method) {
			return flows.Call{}, false
		}
		return s.forFlows.CallOf(method, params), true
	}
	return func(toClient session.Deliver) (transport.Session, error) {
		own := s
		memory := flows.NewMemory()
		if mode != guard.Off && s.forFlows.CanFlowAlone() {
			own.memory = memory
		}
		inner, err := g.open(ctx, own, toClient)
		hasNothingToGuard := own.memory == nil && (mode == guard.Off || mode == guard.Log)
		if err != nil || hasNothingToGuard && len(g.config.Policy.Gateway.Rules) == 0 {
			return inner, err
		}
		return g.guarded(inner, toClient, u, guard.Config{Flows: mode, Memory: memory, Resolve: resolve}), nil
	}, nil
}

// ready returns a server as it is to run for a user.
func (g *Gateway) ready(ctx context.Context, reference string, u user) (server, error) {
	admission, err := g.verify(ctx, reference)
	if err != nil {
		return server{}, g.refused(reference, u, err)
	}
	if err := g.checkIsFor(u, admission.Name); err != nil {
		return server{}, g.refused(reference, u, err)
	}
	if mirror, isMirror := g.config.Approvals.(*registry.Mirror); isMirror && mirror.Trouble() != nil {
		g.audit.Say("%v", mirror.Trouble())
	}
	return g.prepare(ctx, admission, u)
}

// refused records why a server may not run, and returns that.
func (g *Gateway) refused(reference string, u user, reason error) error {
	detail := u.named(map[string]any{"reason": reason.Error()})
	g.audit.Record(registry.Event{Kind: "run-refused", Subject: reference, Detail: detail})
	return reason
}

// verify returns an approval that is signed, in force and not in quarantine.
func (g *Gateway) verify(ctx context.Context, reference string) (*registry.Admission, error) {
	admission, err := g.config.Approvals.Admit(ctx, reference)
	if err != nil {
		return nil, err
	}
	if err := quarantine.Check(g.config.Home, &admission.Approval); err != nil {
		return nil, err
	}
	return admission, nil
}
