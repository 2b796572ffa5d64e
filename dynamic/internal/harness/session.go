package harness

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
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

// session is a conversation with a server in its cell.
type session struct {
	*cell
	under   conditions
	client  *mcpwire.Client // nil if the server did not start
	opening json.RawMessage
	hangUp  context.CancelFunc
	broken  bool // it is alive, but no longer answers

	lock     sync.Mutex
	noise    []string
	tooDeep  bool
	messages map[string]bool
}

func (h *harness) openSession(ctx context.Context, under conditions) (*session, error) {
	command, env := h.Plan.Expand(h.standIns)
	spec := sandbox.Spec{Task: fmt.Sprintf("run the %s pass", under.pass), Command: command, Env: h.environment(env), Dir: h.Plan.Dir, Limits: h.Limits}
	c, err := h.openCell(ctx, under, spec, trace.PhaseStartup)
	if err != nil {
		return nil, err
	}
	s := &session{cell: c, under: under, messages: map[string]bool{}}
	life, hangUp := context.WithCancel(ctx)
	s.hangUp = hangUp
	run := &h.trace.Runs[s.run]
	switch err := s.greet(life); {
	case err == nil:
		run.Started = true
	case errors.Is(err, context.DeadlineExceeded):
		run.Failure = fmt.Sprintf("it gave no answer within %s", h.StartLimit)
	case err == mcpwire.ErrClosed || errors.Is(err, context.Canceled): //nolint:errorlint // a wrapped one says more
		run.Failure = "it " + s.awaitEnding().String() + " before it answered"
	default:
		run.Failure = "the greeting failed: " + safetext.Clip(err.Error(), 300)
	}
	return s, nil
}

// awaitEnding says why a server that has closed its output is gone.
func (s *session) awaitEnding() sandbox.Ending {
	select {
	case <-s.box.Ended():
		return s.box.Ending()
	case <-time.After(time.Second):
		return sandbox.Ending{Reason: sandbox.Stopped}
	}
}

func (s *session) peer() mcpwire.Peer {
	return mcpwire.Peer{Name: s.under.client.name, Version: s.under.client.version, Hear: s.hear, Noise: s.hearNoise}
}

func (s *session) greet(life context.Context) error {
	overStdio := mcpwire.NewClient(mcpwire.NewStdio(s.stdin, s.stdout), s.peer())
	open := overStdio.Open
	if s.discover {
		open = overStdio.Discover
	}
	// A server may be listening on a port rather than on its input.
	type greeting struct {
		client    *mcpwire.Client
		opening   json.RawMessage
		transport string
		err       error
	}
	greetings := make(chan greeting, 2)
	_, err := s.await(life, s.StartLimit, 5*time.Second, func(ctx context.Context) (json.RawMessage, error) {
		go func() {
			opening, err := open(ctx)
			greetings <- greeting{overStdio, opening, "", err}
		}()
		go func() {
			if client, opening, endpoint := s.greetOverHTTP(ctx, life); client != nil {
				greetings <- greeting{client, opening, endpoint, nil}
			}
		}()
		first := <-greetings
		if first.err == nil {
			s.client, s.opening, s.Plan.Transport = first.client, first.opening, first.transport
		}
		return nil, first.err
	})
	return err
}

func (s *session) hearNoise(line []byte) {
	s.lock.Lock()
	defer s.lock.Unlock()
	if s.tooDeep = s.tooDeep || string(line) == mcpwire.TooDeepNoise; len(s.noise) < maxNoiseLines {
		s.noise = append(s.noise, safetext.Clip(string(line), 300))
	}
}

func (s *session) hear(method string, params json.RawMessage) any {
	s.lock.Lock()
	key := method + string(params)
	if method != "ping" && method != "roots/list" && !s.messages[key] {
		if len(s.messages) < maxMessages {
			s.messages[key] = true
		}
		s.log.Add(trace.Event{Kind: trace.Message, Detail: safetext.Clip(method, 100), Data: append([]byte{}, params...)})
	}
	s.lock.Unlock()
	return s.answer(method, params)
}

// list records what the server advertises now.
func (s *session) list(ctx context.Context, when string) mcpwire.Listing {
	s.enter(trace.PhaseList, 0)
	listing := s.client.List(ctx, s.opening, s.CallLimit, s.hungLists)
	s.hungLists, listing.Surface = listing.Hung, s.withoutMarks(listing.Surface)
	if len(s.trace.Listings) == 0 {
		for _, gap := range listing.Gaps {
			s.gap(reports.GapListing, "%s", gap)
		}
		s.trace.Oddities = listing.Oddity
	}
	isNew := !slices.ContainsFunc(s.trace.Listings, func(known trace.Listing) bool { return bytes.Equal(known.Surface, listing.Surface) })
	if isNew && (len(s.trace.Listings) == 0 || !s.ended()) {
		s.trace.Listings = append(s.trace.Listings, trace.Listing{Run: s.run, When: when, Surface: listing.Surface})
	}
	return listing
}

// close ends the server as a client would, and watches what it does on the way out.
func (s *session) close() map[string][]byte {
	s.settle(time.Second)
	s.enter(trace.PhaseShutdown, 0)
	steps := []func(){func() { _ = s.stdin.Close() }, s.box.Terminate}
	if s.under.pass == trace.PassLater || s.under.pass == trace.PassOffline {
		slices.Reverse(steps) // or a server that exits with its input would never see the signal
	}
	for _, step := range steps {
		if s.ended() {
			break
		}
		step()
		s.log.Touch()
		for began := time.Now(); !s.ended() && time.Since(began) < 3*time.Second*s.slowness() && !s.quietFor(150*time.Millisecond); {
			time.Sleep(2 * time.Millisecond)
		}
	}
	if !s.ended() && !s.broken && s.client != nil {
		s.awaitStubborn()
	}
	if s.ended() {
		_ = s.stdin.Close() // a launcher's child waits on the same input
		s.outwait()
	}
	s.hangUp()
	written := s.cell.close()
	s.lock.Lock()
	defer s.lock.Unlock()
	if s.trace.Runs[s.run].Noise = slices.Clone(s.noise); s.tooDeep {
		s.gap(reports.GapUnread, "a message nested more than %d deep was not read", mcpwire.MaxDepth)
	}
	return written
}

// awaitStubborn gives a server that has been asked twice to stop the time for any delay of its own.
func (s *session) awaitStubborn() {
	for tries := 0; tries < 3 && s.clock != nil; tries++ {
		s.skipAhead(time.Minute)
		s.settle(time.Second)
		select {
		case <-s.box.Ended():
			return
		case <-time.After(100 * time.Millisecond * s.slowness()):
		}
	}
	if s.clock != nil {
		s.gap(reports.GapCutShort, "the server did not stop when its input was closed, nor on SIGTERM, so what it does on its way out was not seen")
	}
}

// lastWords is what a server printed before it failed.
func lastWords(run trace.Run) string {
	return strings.Join(append(slices.Clone(run.Noise), run.Stderr), "\n")
}

var stackFrame = regexp.MustCompile(`(?m)^(\s+at .*|Node\.js v.*|[ |]*[~^]+\s*|[ |]+File ".*\n[ |]+ {2}.*)$`)

// withoutStack leaves room in a few quoted lines for the message itself.
func withoutStack(output string) string { return stackFrame.ReplaceAllString(output, "") }
