package server

import (
	"context"
	"sync"

	"vet.invalid/vet/registry"
)

// askedRescan hands a re-scan that an admin started on the page to the chore that does it.
type askedRescan struct {
	lock sync.Mutex
	askedRescanState
	names []string
}

// askedRescanState is what the page shows of it.
type askedRescanState struct {
	By      string // empty unless one is waiting or running
	Failure string // of the last one
}

func (a *askedRescan) state() askedRescanState {
	a.lock.Lock()
	defer a.lock.Unlock()
	return a.askedRescanState
}

func (a *askedRescan) ask(user string, names []string) error {
	a.lock.Lock()
	defer a.lock.Unlock()
	if a.By != "" {
		return registry.NewRefusal("the re-scan that " + a.By + " started is still running")
	}
	a.askedRescanState = askedRescanState{By: user}
	a.names = names
	return nil
}

// rescanIfAsked is the chore.
func (s *Service) rescanIfAsked(ctx context.Context) error {
	a := &s.askedRescan
	a.lock.Lock()
	user := a.By
	names := a.names
	a.lock.Unlock()
	if user == "" {
		return nil
	}
	err := s.rescanInBackground(ctx, user, names)
	a.lock.Lock()
	defer a.lock.Unlock()
	a.askedRescanState = askedRescanState{}
	if err != nil {
		a.Failure = err.Error()
	}
	return err
}
