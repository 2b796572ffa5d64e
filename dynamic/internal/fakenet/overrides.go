package fakenet

import (
	"regexp"
	"slices"
	"sync"
)

// maxExchanges bounds the exchanges that are remembered between two calls of Set.
const maxExchanges = 32

// Reply is a response to an HTTP request.
type Reply struct {
	Status      int
	ContentType string
	Body        string
}

// Override is a reply that some requests get in place of the usual one.
type Override struct {
	// Requests matches their method, host and path, as in "GET api.notes.test/notes/7".
	Requests *regexp.Regexp
	Reply    Reply
}

// Exchange is a request, written as an Override matches it, and the reply that it got.
type Exchange struct {
	Request string
	Reply   Reply
}

// Overrides lets the harness change replies from call to call, and see which were given. A nil one changes none.
type Overrides struct {
	lock      sync.Mutex
	list      []Override
	exchanges []Exchange
}

// Set puts a list in force, of which the first that matches counts. It forgets the exchanges so far.
func (o *Overrides) Set(list []Override) {
	o.lock.Lock()
	defer o.lock.Unlock()
	o.list = list
	o.exchanges = nil
}

// Exchanges returns the first exchanges since Set, oldest first.
func (o *Overrides) Exchanges() []Exchange {
	o.lock.Lock()
	defer o.lock.Unlock()
	return slices.Clone(o.exchanges)
}

// choose returns the reply to a request, and remembers it.
func (o *Overrides) choose(request string, usual Reply) Reply {
	if o == nil {
		return usual
	}
	o.lock.Lock()
	defer o.lock.Unlock()
	reply := usual
	for _, override := range o.list {
		if override.Requests.MatchString(request) {
			reply = override.Reply
			break
		}
	}
	if len(o.exchanges) < maxExchanges {
		o.exchanges = append(o.exchanges, Exchange{Request: request, Reply: reply})
	}
	return reply
}
