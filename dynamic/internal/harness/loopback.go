package harness

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"time"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/mcp/mcpwire"
)

var usualEndpoints = []string{"/mcp", "/sse", "/mcp/", "/"}

// greetOverHTTP tries each port that the server binds, until ctx ends. The
// connection that it returns lasts for life.
func (s *session) greetOverHTTP(ctx, life context.Context) (*mcpwire.Client, json.RawMessage, string) {
	for seen, ports := 0, []trace.Event(nil); ; {
		select {
		case <-ctx.Done():
			return nil, nil, ""
		case <-time.After(25 * time.Millisecond):
		}
		events, _ := s.log.Events()
		for _, event := range events[seen:] {
			if event.Run == s.run && event.Kind == trace.Bind && event.Port != 0 {
				ports = append(ports, event)
			}
		}
		seen = len(events)
		for _, bound := range ports {
			// A server that serves both is vetted over stdio, which gets a head start.
			if time.Since(s.log.LastActivity()) < 200*time.Millisecond && s.knownTransport == "" {
				break
			}
			if client, opening, endpoint := s.tryEndpoints(ctx, life, bound); client != nil {
				return client, opening, endpoint
			}
		}
	}
}

func (s *session) tryEndpoints(ctx, life context.Context, bound trace.Event) (*mcpwire.Client, json.RawMessage, string) {
	host := bound.Host
	if net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	address := net.JoinHostPort(host, fmt.Sprint(bound.Port))
	// Whatever URL it is given, by a redirect for one, this client reaches only the sandbox.
	transport := &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) { return s.box.Dial(address) }}
	transport.DisableKeepAlives = true // a jump of the clock ends an idle connection just as it is used again
	for _, path := range usualEndpoints {
		endpoint := "http://" + address + path
		tryCtx, cancel := context.WithTimeout(ctx, 5*time.Second)
		client, opening, err := mcpwire.OpenHTTP(tryCtx, func() *mcpwire.HTTP {
			return mcpwire.NewHTTP(life, &http.Client{Transport: transport}, endpoint, nil)
		}, s.peer())
		cancel()
		if err == nil {
			return client, opening, endpoint
		}
	}
	return nil, nil, ""
}
