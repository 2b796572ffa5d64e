package session

import (
	"sync"
	"time"

	"vet.invalid/vet/gateway/internal/checks"
	"vet.invalid/vet/gateway/internal/jsonrpc"
)

// maxPending is how many requests may be waiting in each direction.
const maxPending = 10_000

// anyBackend stands for whichever backend a request went to.
var anyBackend = &backend{}

// request is a request to the server that awaits its reply.
type request struct {
	checks.Request
	to    *backend // nil while it waits for a spare
	began time.Time
	// sent is the request as it went to the server, and rootRounds how often it has been sent again with the roots.
	sent           jsonrpc.Message
	rootRounds     int
	clientHasRoots bool
	// greeted is set only on the gateway's own greeting of a spare. It is closed in place of a reply to the client.
	greeted chan struct{}
}

func (r *request) isGatewaysOwn() bool { return r.greeted != nil }

func (r *request) wentTo(b *backend) bool { return b == anyBackend || r.to == b }

// pendingRequests holds the requests to the server that await a reply, by id.
type pendingRequests struct {
	lock sync.Mutex
	byID map[string]*request
}

// add keeps a client's request, and reports whether it could. An id that is in use is
// refused, because the reply to one request could then be checked as the reply to the other.
func (p *pendingRequests) add(id string, r *request) bool {
	p.lock.Lock()
	defer p.lock.Unlock()
	if p.byID[id] != nil || len(p.byID) >= maxPending {
		return false
	}
	p.store(id, r)
	return true
}

// addOwn keeps a request of the gateway's own, which no limit applies to.
func (p *pendingRequests) addOwn(id string, r *request) {
	p.lock.Lock()
	defer p.lock.Unlock()
	p.store(id, r)
}

func (p *pendingRequests) store(id string, r *request) {
	if p.byID == nil {
		p.byID = map[string]*request{}
	}
	p.byID[id] = r
}

// assign notes which backend a request goes to. It returns false if the request no longer awaits a reply.
func (p *pendingRequests) assign(id string, r *request, to *backend) bool {
	p.lock.Lock()
	defer p.lock.Unlock()
	if p.byID[id] != r {
		return false
	}
	r.to = to
	return true
}

// take removes and returns the request with an id, or returns nil if no such request went to b.
func (p *pendingRequests) take(id string, b *backend) *request {
	p.lock.Lock()
	defer p.lock.Unlock()
	r := p.byID[id]
	if r == nil || !r.wentTo(b) {
		return nil
	}
	delete(p.byID, id)
	return r
}

// idsSentTo returns the ids of the requests that went to b.
func (p *pendingRequests) idsSentTo(b *backend) []string {
	p.lock.Lock()
	defer p.lock.Unlock()
	var ids []string
	for id, r := range p.byID {
		if r.wentTo(b) {
			ids = append(ids, id)
		}
	}
	return ids
}

func (p *pendingRequests) isEmpty() bool {
	p.lock.Lock()
	defer p.lock.Unlock()
	return len(p.byID) == 0
}

// anyOwed reports whether the client awaits a reply. A subscription does not count, since it stays open.
func (p *pendingRequests) anyOwed() bool {
	p.lock.Lock()
	defer p.lock.Unlock()
	for _, r := range p.byID {
		if !r.isGatewaysOwn() && r.Method != "subscriptions/listen" {
			return true
		}
	}
	return false
}

// question is a server's request that awaits the client's answer.
type question struct {
	id   string // as the server wrote it
	from *backend
}

// openQuestions holds questions by the id that the client was given.
type openQuestions struct {
	lock sync.Mutex
	byID map[string]question
}

// add keeps a question, if there is room, and returns the id to give the client.
// That is a new one if the server's own is in use, or if another backend could use it too.
func (o *openQuestions) add(q question, newID func() string) (id string, added bool) {
	o.lock.Lock()
	defer o.lock.Unlock()
	id = q.id
	if _, inUse := o.byID[id]; inUse || q.from.isSpare {
		id = newID()
	}
	if len(o.byID) >= maxPending {
		return "", false
	}
	if o.byID == nil {
		o.byID = map[string]question{}
	}
	o.byID[id] = q
	return id, true
}

func (o *openQuestions) take(id string) (question, bool) {
	o.lock.Lock()
	defer o.lock.Unlock()
	q, found := o.byID[id]
	delete(o.byID, id)
	return q, found
}
