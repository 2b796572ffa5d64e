package harness

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"time"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/mcp/mcpwire"
	"vet.invalid/vet/internal/text/safetext"
)

// greeting is how one attempt to open the conversation went.
type greeting struct {
	client   *mcpwire.Client
	opening  json.RawMessage
	endpoint string // empty for stdio
	err      error
}

// greet opens the conversation over stdio or over HTTP, whichever the server answers
// on first: it may be listening on a port rather than on its input.
func (s *session) greet(lifetime context.Context) error {
	overStdio := mcpwire.NewClient(mcpwire.NewStdio(s.stdin, s.stdout), s.peer())
	open := overStdio.Open
	if s.skipHandshake {
		open = overStdio.Discover
	}
	greetings := make(chan greeting, 2)
	_, err := s.await(lifetime, s.StartLimit, 5*time.Second, func(ctx context.Context) error {
		go func() {
			opening, err := open(ctx)
			greetings <- greeting{client: overStdio, opening: opening, err: err}
		}()
		go func() {
			if overHTTP, answered := s.greetOverHTTP(ctx, lifetime); answered {
				greetings <- overHTTP
			}
		}()
		first := <-greetings
		if first.err != nil {
			return first.err
		}
		s.client = first.client
		s.opening = first.opening
		s.Plan.Transport = first.endpoint
		return nil
	})
	return err
}

func (s *session) describeFailedGreeting(err error) string {
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Sprintf("it gave no answer within %s", s.StartLimit)
	case isBareClose(err) || errors.Is(err, context.Canceled):
		return "it " + s.awaitEnding().String() + " before it answered"
	}
	return "the greeting failed: " + safetext.Clip(err.Error(), 300)
}

// isBareClose reports whether err says that the connection was closed, and nothing more.
func isBareClose(err error) bool {
	return err == mcpwire.ErrClosed //nolint:errorlint // a wrapped one says more
}

// greetOverHTTP tries each port that the server binds, until one answers or ctx ends.
// The connection that it returns lasts for lifetime.
func (s *session) greetOverHTTP(ctx, lifetime context.Context) (greeting, bool) {
	var binds []trace.Event
	eventsSeen := 0
	for {
		select {
		case <-ctx.Done():
			return greeting{}, false
		case <-time.After(25 * time.Millisecond):
		}
		events := s.events()
		for _, event := range events[eventsSeen:] {
			if event.Run == s.index && event.Kind == trace.Bind && event.Port != 0 {
				binds = append(binds, event)
			}
		}
		eventsSeen = len(events)
		for _, bind := range binds {
			// A server that serves both is vetted over stdio, which gets a head start.
			if time.Since(s.log.LastActivity()) < 200*time.Millisecond && s.knownTransport == "" {
				break
			}
			if overHTTP, answered := s.tryEndpoints(ctx, lifetime, boundAddress(bind)); answered {
				return overHTTP, true
			}
		}
	}
}

// boundAddress returns where to dial, inside the sandbox, to reach a socket that the server bound.
func boundAddress(bind trace.Event) string {
	host := bind.Host
	if net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	return net.JoinHostPort(host, strconv.Itoa(bind.Port))
}

var usualEndpoints = []string{"/mcp", "/sse", "/mcp/", "/"}

// tryEndpoints greets the server at each of the usual paths of an address, until one answers.
func (s *session) tryEndpoints(ctx, lifetime context.Context, address string) (greeting, bool) {
	transport := &http.Transport{
		// Whatever URL it is given, by a redirect for one, this client reaches only the sandbox.
		DialContext: func(context.Context, string, string) (net.Conn, error) { return s.box.Dial(address) },
		// A jump of the clock ends an idle connection just as it is used again.
		DisableKeepAlives: true,
	}
	for _, path := range usualEndpoints {
		endpoint := "http://" + address + path
		connect := func() *mcpwire.HTTP {
			return mcpwire.NewHTTP(lifetime, &http.Client{Transport: transport}, endpoint, nil)
		}
		attemptCtx, cancel := context.WithTimeout(ctx, 5*time.Second)
		client, opening, err := mcpwire.OpenHTTP(attemptCtx, connect, s.peer())
		cancel()
		if err == nil {
			return greeting{client: client, opening: opening, endpoint: endpoint}, true
		}
	}
	return greeting{}, false
}
