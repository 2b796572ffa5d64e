package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"vet.invalid/vet/service/internal/access"
	"vet.invalid/vet/service/internal/telemetry"
)

// shutdownGrace is how long requests may go on once the service has been told to stop.
const shutdownGrace = 5 * time.Second

// Serve answers requests on socket and does the service's chores, until the context ends.
// As it starts, it writes its address to out, after the first admin's token if it has had to make one.
func (s *Service) Serve(ctx context.Context, socket net.Listener, out io.Writer) error {
	firstAdmin, err := s.createFirstAdmin(ctx)
	if err != nil {
		return err
	}
	if err := s.Telemetry.ExportGauges(s.state); err != nil {
		return err
	}
	if firstAdmin != nil {
		fmt.Fprintf(out, "The first admin signs in with this token, which is shown only once. "+
			"It is also their VET_TOKEN.\n\n  %s\n\n", firstAdmin.Secret)
	}
	fmt.Fprintf(out, "vet is serving %s\n", s.URL)

	server := &http.Server{
		Handler:           s,
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
		ErrorLog:          slog.NewLogLogger(s.Log.Handler(), slog.LevelWarn),
	}
	group, running := errgroup.WithContext(ctx)
	group.Go(func() error {
		if err := s.runChores(running); ctx.Err() == nil { // a worker that is stopped as it starts has not failed
			return err
		}
		return nil
	})
	group.Go(func() error { return shutDownWhenDone(running, server) })
	group.Go(func() error {
		if err := server.Serve(socket); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	return group.Wait()
}

func shutDownWhenDone(ctx context.Context, server *http.Server) error {
	<-ctx.Done()
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
	defer cancel()
	_ = server.Shutdown(grace) // whatever is still going is cut off next
	return server.Close()
}

// createFirstAdmin makes a token if there is no other way for an admin to sign in. Otherwise it returns nil.
func (s *Service) createFirstAdmin(ctx context.Context) (*access.Token, error) {
	unlock, err := s.db.Lock(ctx, "first admin")
	if err != nil {
		return nil, err
	}
	defer unlock()
	tokens, err := s.tokens.List(ctx)
	if err != nil {
		return nil, err
	}
	hasAdmin := slices.ContainsFunc(tokens, func(token access.Token) bool { return token.Role == access.Admin })
	if hasAdmin || s.SignIn != nil {
		return nil, nil
	}
	return s.tokens.Create(ctx, access.Token{User: "admin", Role: access.Admin})
}

// state returns what the gauges of the telemetry show.
func (s *Service) state(ctx context.Context) (telemetry.State, error) {
	checkedSince := time.Now().Add(-s.Policy.Rescan.OverdueAfter.Duration())
	census, err := s.Registry.Count(ctx, checkedSince.UTC().Format(time.RFC3339))
	if err != nil {
		return telemetry.State{}, err
	}
	depth, err := s.queue.Depth(ctx, "")
	return telemetry.State{Entries: census, QueueDepth: depth}, err
}
