package session

import (
	"net/url"
	"path"
	"sync/atomic"
	"time"

	"vet.invalid/vet/gateway/internal/jsonrpc"
	"vet.invalid/vet/internal/text/safetext"
)

// rootsWait is how long a server gets to ask for its roots, and then again to take in the answer.
const rootsWait = 250 * time.Millisecond

// rootsDelay holds back a backend's first call. A server asks for its roots once it
// is greeted, and refuses the calls that come before it has taken them in.
type rootsDelay struct {
	until atomic.Pointer[time.Time] // nil if calls need not wait
}

func (d *rootsDelay) begin() { d.until.Store(new(time.Now().Add(rootsWait))) }

// extend begins the delay anew, unless a call has already waited it out.
func (d *rootsDelay) extend() {
	if d.until.Load() != nil {
		d.begin()
	}
}

func (d *rootsDelay) await() {
	for range 2 { // The delay may be extended during the first sleep.
		if until := d.until.Load(); until != nil {
			time.Sleep(time.Until(*until))
		}
	}
	d.until.Store(nil)
}

// expectRootsRequest delays the calls to a backend that was just greeted, if there are folders for it to learn of.
func (s *Session) expectRootsRequest(b *backend) {
	if s.config.AwaitRoots {
		b.roots.begin()
	}
}

// answerRoots returns the reply to a server's roots/list. The client is never asked, since its roots are not mounted.
func (s *Session) answerRoots(b *backend, id string) jsonrpc.Message {
	b.roots.extend()
	return jsonrpc.Result(id, s.rootsResult())
}

func (s *Session) rootsResult() map[string]any {
	roots := []map[string]string{}
	for _, folder := range s.config.Roots {
		uri := url.URL{Scheme: "file", Path: folder}
		roots = append(roots, map[string]string{"uri": uri.String(), "name": safetext.Line(path.Base(folder))})
	}
	return map[string]any{"roots": roots}
}
