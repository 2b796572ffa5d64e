// Package session moves messages between one client and its server, and keeps the requests that await a reply.
// What may pass is decided in package checks.
package session

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"vet.invalid/vet/gateway/internal/checks"
	"vet.invalid/vet/gateway/internal/violation"
)

const recheckEvery = time.Second

// ErrClientLeft is how a session ends when all is well.
var ErrClientLeft = errors.New("the client left")

// IsOrderly reports whether a session that ended for a reason did so with nothing wrong.
func IsOrderly(reason error) bool {
	return errors.Is(reason, ErrClientLeft) || errors.Is(reason, context.Canceled)
}

// Deliver hands one line to the client. replyTo is the id of the request that it answers, if it is a reply.
type Deliver func(line []byte, replyTo string)

// Config is what a session needs to start.
type Config struct {
	ID      string // unique to the session
	Checks  checks.Lists
	Connect Connect

	// OverHTTP is set unless the server speaks on its standard streams.
	OverHTTP bool
	// PerCall gives each tool call a sandbox of its own, which must answer its greeting within StartLimit.
	PerCall    bool
	StartLimit time.Duration
	// Roots are the folders that the server is told of, and AwaitRoots is set if the user granted any of them.
	Roots      []string
	AwaitRoots bool

	// Recheck is called every second. An error from it ends the session.
	Recheck func(context.Context) error
	// CleanError returns the text of an error, made fit for the client.
	CleanError func(error) string
	Report     func(violation.Violation) bool
	Record     func(kind string, detail map[string]any)
}

// Session is one client's conversation with a server of its own.
type Session struct {
	config   Config
	toClient Deliver
	life     context.Context //nolint:containedctx // it is the session's own
	end      context.CancelCauseFunc
	workers  sync.WaitGroup

	main          *backend
	spares        chan *backend
	sparesStarted sync.Once

	pending   pendingRequests
	questions openQuestions
	lastID    atomic.Int64
}

// New returns a session that has no server yet. It comes before Start because what
// Start is given, such as the guard of a sandbox, must be able to end the session.
func New(ctx context.Context, toClient Deliver) *Session {
	s := &Session{toClient: toClient, spares: make(chan *backend)}
	s.life, s.end = context.WithCancelCause(ctx)
	return s
}

// Start connects to the server. If it fails, the session has ended.
func (s *Session) Start(config Config) error {
	s.config = config
	s.main = &backend{}
	if err := s.connect(s.main, s.end); err != nil {
		s.end(err)
		return err
	}
	s.workers.Go(s.watch)
	return nil
}

// watch ends the session once it may no longer go on.
func (s *Session) watch() {
	for {
		select {
		case <-s.life.Done():
			return
		case <-time.After(recheckEvery):
		}
		if err := s.config.Recheck(s.life); err != nil {
			s.end(err)
		}
	}
}

// End ends the session. Only the first reason counts.
func (s *Session) End(reason error) { s.end(reason) }

// Done is closed once the session has ended.
func (s *Session) Done() <-chan struct{} { return s.life.Done() }

// HasEnded reports whether the session has ended.
func (s *Session) HasEnded() bool { return s.life.Err() != nil }

// HasPending reports whether any request is waiting for the server's reply.
func (s *Session) HasPending() bool { return !s.pending.isEmpty() }

// OwesReply reports whether the client is waiting for a reply that should come soon.
func (s *Session) OwesReply() bool { return s.pending.anyOwed() }

// Wait returns why the session ended, once every pending request has been told and the sandboxes are gone.
func (s *Session) Wait() error {
	<-s.life.Done()
	reason := context.Cause(s.life)
	s.failAll(anyBackend, reason)
	s.workers.Wait()
	return reason
}

// newID returns an id, as JSON, for a request that the gateway sends under its own name.
func (s *Session) newID() string {
	return fmt.Sprintf(`"vet-%s-%d"`, s.config.ID, s.lastID.Add(1))
}
