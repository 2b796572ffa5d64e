package session

import (
	"context"

	"vet.invalid/vet/gateway/internal/jsonrpc"
)

// Conn is a connection to a server.
type Conn interface {
	// Send passes one message to the server.
	Send(m jsonrpc.Message) error
	// Serve hands on each line from the server, until the connection's context ends or the server goes away.
	// It then releases the connection, and returns an error if the server went away by itself.
	Serve(deliver func(line []byte)) error
}

// Connect opens a connection that lasts until ctx ends.
// The connection calls failed if a request turns out to be undeliverable after Send has returned.
type Connect func(ctx context.Context, failed func(id string, reason error)) (Conn, error)

// backend is one of a session's connections: the main one, or a spare that serves a single call.
type backend struct {
	Conn
	isSpare bool
	stop    context.CancelFunc
	roots   rootsDelay
}

// connect opens b's connection, and serves it. It calls ended if the server goes away before b is stopped.
func (s *Session) connect(b *backend, ended func(reason error)) error {
	ctx, stop := context.WithCancel(s.life)
	conn, err := s.config.Connect(ctx, s.fail)
	if err != nil {
		stop()
		return err
	}
	b.Conn = conn
	b.stop = stop
	s.workers.Go(func() {
		defer stop()
		if err := conn.Serve(func(line []byte) { s.fromServer(b, line) }); err != nil {
			ended(err)
		}
	})
	return nil
}
