package harness

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/mcp/mcpwire"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/reports"
)

const (
	maxNoiseLines = 20
	maxMessages   = 2000
)

// session is a conversation with a server in its sandbox.
type session struct {
	*sandboxRun
	under   conditions
	client  *mcpwire.Client // nil if the server did not start
	opening json.RawMessage // the server's answer to the greeting
	hangUp  context.CancelFunc
	broken  bool // it is alive, but no longer answers
	slow    bool // it gave no answer to the greeting within the start limit

	lock     sync.Mutex      // guards the fields below, which are written as the server speaks
	noise    []string        // the lines on its output that were not protocol
	unread   string          // why a message could not be read, if one could not
	messages map[string]bool // the requests and notifications that are recorded already
}

// openSession starts the server and greets it. A server that does not answer is
// no error: the session has not started, and the trace says why.
func (h *harness) openSession(ctx context.Context, under conditions) (*session, error) {
	command, env := h.Plan.Expand(h.standIns)
	spec := sandbox.Spec{
		Task:    fmt.Sprintf("run the %s pass", under.scenario),
		Command: command,
		Env:     h.environment(env),
		Dir:     h.Plan.Dir,
		Limits:  h.Limits,
	}
	r, err := h.startSandbox(ctx, under, spec, trace.PhaseStartup)
	if err != nil {
		return nil, err
	}
	lifetime, hangUp := context.WithCancel(ctx)
	s := &session{sandboxRun: r, under: under, hangUp: hangUp, messages: map[string]bool{}}
	began := time.Now()
	if err := s.greet(lifetime); err != nil {
		s.slow = errors.Is(err, context.DeadlineExceeded)
		s.record().Failure = s.describeFailedGreeting(err)
	} else {
		s.record().Started = true
		h.slowestGreeting = max(h.slowestGreeting, time.Since(began))
	}
	return s, nil
}

func (s *session) started() bool { return s.client != nil }

// awaitEnding says why a server that has closed its output is gone.
func (s *session) awaitEnding() sandbox.Ending {
	select {
	case <-s.box.Ended():
		return s.box.Ending()
	case <-time.After(time.Second):
		return sandbox.Ending{Reason: sandbox.Stopped}
	}
}

// peer returns vet's side of the conversation.
func (s *session) peer() mcpwire.Peer {
	peer := mcpwire.Peer{
		Name:      s.under.client.name,
		Version:   s.under.client.version,
		OnMessage: s.handleMessage,
		OnNoise:   s.handleNoise,
	}
	if kind := s.under.kind; kind != nil {
		peer.Offers = append([]string{mcpwire.Roots}, kind.Offers...)
		if kind.Discovers { // some servers never answer that
			peer.DiscoverFor = time.Second*s.slowness() + 2*s.slowestGreeting
		}
	}
	return peer
}

// handleNoise keeps the first lines of the server's output that are not protocol.
func (s *session) handleNoise(line []byte) {
	s.lock.Lock()
	defer s.lock.Unlock()
	if strings.HasPrefix(string(line), mcpwire.UnreadNoise) {
		s.unread = safetext.Clip(string(line), 100)
	}
	if len(s.noise) < maxNoiseLines {
		s.noise = append(s.noise, safetext.Clip(string(line), 300))
	}
}

// handleMessage records a request or notification from the server, and returns the answer to it.
func (s *session) handleMessage(method string, params json.RawMessage) any {
	if method != "ping" && method != "roots/list" {
		s.recordMessage(method, params)
	}
	return answer(method, params, s.trace.Markers)
}

// recordMessage adds a message to the log, unless just the same one is known to be there.
func (s *session) recordMessage(method string, params json.RawMessage) {
	s.lock.Lock()
	defer s.lock.Unlock()
	key := method + string(params)
	if s.messages[key] {
		return
	}
	if len(s.messages) < maxMessages {
		s.messages[key] = true
	}
	s.log.Add(trace.Event{Kind: trace.Message, Detail: safetext.Clip(method, 100), Data: append([]byte{}, params...)})
}

// list asks what the server advertises now, and records that if it is new.
func (s *session) list(ctx context.Context, when string) mcpwire.Listing {
	s.enter(trace.PhaseList, 0)
	listing := s.client.List(ctx, s.opening, s.CallLimit, s.hungLists)
	listing.Surface = s.withoutMarkers(listing.Surface)
	s.hungLists = listing.Hung

	isFirst := len(s.trace.Listings) == 0
	if isFirst {
		for _, gap := range listing.Gaps {
			s.addGap(reports.GapListing, "%s", gap)
		}
		s.trace.Anomalies = listing.Anomalies
	}
	// A server that died while it was listed again has not changed its surface.
	if isFirst || !s.hasListed(listing.Surface) && !s.ended() {
		s.trace.Listings = append(s.trace.Listings, trace.Listing{
			Run:            s.index,
			When:           when,
			Surface:        listing.Surface,
			ForOtherClient: s.under.kind != nil,
			Modern:         s.client.IsModern(),
		})
	}
	return listing
}

// responsive reports whether the server still answers a simple request.
func (s *session) responsive(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, 500*time.Millisecond)
	defer cancel()
	_, err := s.client.Request(ctx, "tools/list", nil)
	return err == nil
}
