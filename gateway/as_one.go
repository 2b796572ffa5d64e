package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"vet.invalid/vet/gateway/internal/flows"
	"vet.invalid/vet/gateway/internal/guard"
	"vet.invalid/vet/gateway/internal/hub"
	"vet.invalid/vet/gateway/internal/session"
	"vet.invalid/vet/gateway/internal/signed"
	"vet.invalid/vet/gateway/internal/transport"
	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/internal/mcp/apps"
	"vet.invalid/vet/registry"
)

// leastStartLimit is how long a server among several may take to start, however strict the policy is in vetting.
const leastStartLimit = 2 * time.Minute

// admitAsOne returns the way to open a session with several servers, which ends with ctx. It starts none of them.
func (g *Gateway) admitAsOne(ctx context.Context, references []string, u user) (transport.Open, error) {
	u.isInHub = true
	referenceOf := map[string]string{}
	var names []string
	for _, reference := range references {
		if name := launch.NameOf(reference); referenceOf[name] == "" {
			referenceOf[name] = reference
			names = append(names, name)
		}
	}
	if err := g.checkAnyMayRun(ctx, references, u); err != nil {
		return nil, err
	}
	mode := cmp.Or(g.config.Policy.Gateway.Flows, guard.Ask)
	return func(toClient session.Deliver) (transport.Session, error) {
		memory := flows.NewMemory()
		several := hub.New(ctx, toClient, hub.Config{
			Names: names,
			Load: func(ctx context.Context, name string) (*hub.Server, error) {
				return g.loadForHub(ctx, referenceOf[name], u, memory)
			},
			SearchAbove: cmp.Or(g.config.SearchAbove, DefaultSearchAbove),
			StartLimit:  max(g.config.Policy.Limits.Start.Duration(), leastStartLimit),
			Version:     g.config.Version,
			Say:         g.audit.Say,
		})
		return g.guarded(several, toClient, u, guard.Config{Flows: mode, Memory: memory, Resolve: several.Resolve}), nil
	}, nil
}

func (g *Gateway) checkAnyMayRun(ctx context.Context, references []string, u user) error {
	if len(references) == 0 {
		return registry.NewRefusal("no server is approved\n  next: vet list")
	}
	var reasons []string
	for _, reference := range references {
		_, err := g.approvals.get(ctx, g, reference)
		if err == nil {
			return nil
		}
		firstLine, _, _ := strings.Cut(err.Error(), "\n")
		reasons = append(reasons, firstLine)
	}
	refusal := registry.NewRefusal("none of them may run: " + strings.Join(reasons, "; ") + "\n  next: vet list")
	return g.refused(strings.Join(references, " "), u, refusal)
}

func (g *Gateway) loadForHub(ctx context.Context, reference string, u user, memory *flows.Memory) (*hub.Server, error) {
	known, err := g.approvals.get(ctx, g, reference)
	if err != nil {
		return nil, err
	}
	// The rules know a server by the name that it is served under.
	if known.Name != launch.NameOf(reference) {
		return nil, fmt.Errorf("among several servers, give it by its name, %s", known.Name)
	}
	if err := g.checkIsFor(u, known.Name); err != nil {
		return nil, errors.Join(err, hub.ErrNotForUser)
	}
	isGranted := func(right string) bool {
		return !known.surface.HasVariants() || slices.Contains(known.Permissions.App, right)
	}
	show := func(item signed.Item, definition []byte) []byte {
		if item.List == signed.Tools && g.hides(u, &known.Approval, item.Name) {
			return nil
		}
		if limited := apps.Limit(definition, isGranted); limited != nil {
			return limited
		}
		return definition
	}
	open := func(ctx context.Context, toClient session.Deliver) (transport.Session, error) {
		s, err := g.ready(ctx, reference, u)
		if err != nil {
			return nil, err
		}
		// The call that starts it was judged by the labels that were known.
		if !s.At.Equal(known.At) {
			g.approvals.forget(reference)
			return nil, fmt.Errorf("%s has just been approved anew; call it again", s.Name)
		}
		if g.config.Policy.Gateway.Flows != guard.Off {
			s.memory = memory
		}
		return g.open(ctx, s, toClient)
	}
	return &hub.Server{Surface: known.surface, Labels: known.Labels, Show: show, Open: open}, nil
}
