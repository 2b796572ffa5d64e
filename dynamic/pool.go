package dynamic

import (
	"cmp"
	"context"
	"sync"

	"vet.invalid/vet/internal/sandbox"
)

// Pool opens each kind of sandbox when it is first asked for, and keeps it until Close.
// Opening one starts an empty sandbox to prove that the kind works, which is too slow to do for every job.
type Pool struct {
	// Choice decides how each is opened. Its Kind is not used.
	Choice Choice
	// Opened, if set, is told of each sandbox once.
	Opened func(*Sandbox)

	lock   sync.Mutex
	byKind map[string]*Sandbox
}

// Open returns the sandbox of a kind, or of the policy's kind if none is named.
func (p *Pool) Open(ctx context.Context, kind string) (*Sandbox, error) {
	p.lock.Lock()
	defer p.lock.Unlock()
	choice := p.Choice
	choice.Kind = cmp.Or(kind, choice.Policy.Use, sandbox.Auto)
	if opened, isOpen := p.byKind[choice.Kind]; isOpen {
		return opened, nil
	}
	opened, err := Open(ctx, choice)
	if err != nil {
		return nil, err
	}
	if p.byKind == nil {
		p.byKind = map[string]*Sandbox{}
	}
	p.byKind[choice.Kind] = opened
	if p.Opened != nil {
		p.Opened(opened)
	}
	return opened, nil
}

// Close releases every sandbox that was opened.
func (p *Pool) Close() {
	p.lock.Lock()
	defer p.lock.Unlock()
	for _, opened := range p.byKind {
		opened.Close()
	}
	p.byKind = nil
}
