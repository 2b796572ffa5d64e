package violation

import "sync"

const maxNotes = 3

// Notes holds word of what the sandbox blocked until the next tool result carries it,
// so that the model can say why a tool failed.
type Notes struct {
	// HasPending reports whether a request is waiting for its reply.
	HasPending func() bool

	lock    sync.Mutex
	waiting []string
}

// Add keeps a note, if there is room. A violation that is not new is noted only if it may be what
// makes a request fail: when one is waiting, and no other note would explain it.
func (n *Notes) Add(what string, isNew bool) {
	n.lock.Lock()
	defer n.lock.Unlock()
	if len(n.waiting) >= maxNotes {
		return
	}
	if isNew || len(n.waiting) == 0 && n.HasPending() {
		n.waiting = append(n.waiting, "[vet "+what+"]")
	}
}

// Take returns the waiting notes, and forgets them.
func (n *Notes) Take() []string {
	n.lock.Lock()
	defer n.lock.Unlock()
	notes := n.waiting
	n.waiting = nil
	return notes
}
