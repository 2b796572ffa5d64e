package session

import (
	"context"
	"errors"
	"time"

	"vet.invalid/vet/gateway/internal/checks"
	"vet.invalid/vet/gateway/internal/jsonrpc"
)

// spareCount is how many unused sandboxes are kept ready when each call gets its own.
const spareCount = 2

// keepSpares keeps unused sandboxes started and greeted, from its first call until the session ends.
// greeting is the client's own, or nil in the revision that has none.
func (s *Session) keepSpares(greeting *jsonrpc.Message) {
	if !s.config.PerCall {
		return
	}
	s.sparesStarted.Do(func() {
		for range spareCount {
			s.workers.Go(func() { s.supplySpares(greeting) })
		}
	})
}

// supplySpares starts a new spare each time that its last one is taken.
func (s *Session) supplySpares(greeting *jsonrpc.Message) {
	for !s.HasEnded() {
		spare, err := s.startSpare(greeting)
		if err != nil {
			s.end(err)
			return
		}
		select {
		case s.spares <- spare:
		case <-s.life.Done():
		}
	}
}

func (s *Session) startSpare(greeting *jsonrpc.Message) (*backend, error) {
	spare := &backend{isSpare: true}
	if err := s.connect(spare, func(reason error) { s.failAll(spare, reason) }); err != nil {
		return nil, err
	}
	if greeting == nil {
		return spare, nil
	}
	if err := s.greet(spare, *greeting); err != nil {
		return nil, err
	}
	return spare, nil
}

// greet repeats the client's handshake with a spare.
func (s *Session) greet(spare *backend, greeting jsonrpc.Message) error {
	id := s.newID()
	greeted := make(chan struct{})
	s.pending.addOwn(id, &request{Request: checks.Request{Method: greeting.Method}, to: spare, greeted: greeted})
	if err := spare.Send(greeting.With("id", []byte(id))); err != nil {
		return err
	}
	select {
	case <-greeted:
		s.expectRootsRequest(spare)
		return spare.Send(jsonrpc.Notification("notifications/initialized"))
	case <-s.life.Done():
		return context.Cause(s.life)
	case <-time.After(s.config.StartLimit):
		return errors.New("a spare sandbox did not start in time")
	}
}

// sendToSpare gives a call a sandbox that no other call has used, or will.
func (s *Session) sendToSpare(m jsonrpc.Message, r *request) {
	var spare *backend
	select {
	case spare = <-s.spares:
	case <-s.life.Done():
		return
	}
	spare.roots.await()
	if !s.pending.assign(m.ID, r, spare) {
		spare.stop() // The call was cancelled while it waited.
		return
	}
	if err := spare.Send(m); err != nil {
		s.fail(m.ID, err)
	}
}
