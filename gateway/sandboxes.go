package gateway

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"sync"

	"vet.invalid/vet/dynamic"
	"vet.invalid/vet/internal/files/workdir"
	"vet.invalid/vet/internal/sandbox"
)

// sandboxes are the kinds that a gateway has opened so far.
type sandboxes struct {
	lock   sync.Mutex
	opened map[string]*dynamic.Sandbox
	work   *workdir.Dir
}

func checkKind(kind string) error {
	if kind == sandbox.MicroVM {
		return errors.New("a microVM is for vetting only, since it cannot be given folders\n  next: use --sandbox gvisor")
	}
	return sandbox.CheckKind(kind)
}

func (g *Gateway) sandboxFor(ctx context.Context, program sandbox.Program) (*dynamic.Sandbox, error) {
	kind, err := program.SandboxFor(g.SandboxKind)
	if err != nil {
		return nil, err
	}
	if kind == "" && g.Policy.Sandbox.Use == sandbox.MicroVM {
		kind = sandbox.GVisor
	}
	s := &g.sandboxes
	s.lock.Lock()
	defer s.lock.Unlock()
	if s.opened[kind] != nil {
		return s.opened[kind], nil
	}
	opened, err := dynamic.Open(ctx, dynamic.Choice{
		Kind: kind, Policy: g.Policy.Sandbox, Limits: g.Policy.Limits.ForServer(), Serving: true, Work: func() (string, error) { return s.workFolder(g.Work) },
	})
	if err != nil {
		return nil, err
	}
	for _, passed := range opened.Passed {
		g.audit.say("using the %s sandbox, because %s", opened.Kind, passed)
	}
	s.opened[kind] = opened
	return opened, nil
}

// checkAddresses is needed because a container has no right to take on an address, as the proxy would need it to.
func (s *server) checkAddresses() error {
	for _, right := range s.Permissions.Network {
		if to, err := netip.ParseAddrPort(right); err == nil && !to.Addr().IsLoopback() && s.cages.Kind != sandbox.Native {
			return fmt.Errorf("%s may reach %s, and the %s sandbox reaches hosts only by name\n  next: have a name approved in its place, or use --sandbox native", s.Name, right, s.cages.Kind)
		}
	}
	return nil
}

func (s *sandboxes) workFolder(parent string) (path string, err error) {
	if s.work == nil {
		if s.work, err = workdir.New(parent); err != nil {
			return "", err
		}
	}
	return s.work.Path, nil
}

func (s *sandboxes) close() {
	for _, opened := range s.opened {
		opened.Close()
	}
	if s.work != nil {
		s.work.Close()
	}
}
