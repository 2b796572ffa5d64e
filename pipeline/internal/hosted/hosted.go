// Package hosted lists what a server on someone else's machine advertises.
// It calls no tool, because a call would act on the real thing.
package hosted

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/internal/mcp/mcpwire"
	"vet.invalid/vet/internal/network/confine"
	"vet.invalid/vet/reports"
)

// Server is a hosted server, and how long vet waits for it.
type Server struct {
	URL                   string
	Headers               []string // as "Name: ${VARIABLE}"
	StartLimit, CallLimit time.Duration
}

// Listing is all that can be learnt of a hosted server.
type Listing struct {
	Launch      reports.Launch
	Permissions reports.Permissions
	Gaps        []reports.Gap
	Surface     json.RawMessage // nil if the server asked for a login
}

var (
	behaviourUnseen = reports.Gap{
		Kind:    reports.GapHosted,
		Message: "its behaviour cannot be seen: it runs on someone else's machine, and can change at any time",
	}
	loginNeeded = reports.Gap{
		Kind: reports.GapLogin,
		Message: "it lists nothing without a login\n" +
			"  next: give one that may only list, as in --header 'Authorization: Bearer ${TOKEN}'",
	}
)

// List asks a server for its surface. A server that demands a login is no error: it leaves a gap.
func List(ctx context.Context, server Server) (Listing, error) {
	address, err := url.Parse(server.URL)
	if err != nil {
		return Listing{}, err
	}
	header, err := fillHeaders(ctx, server.Headers)
	if err != nil {
		return Listing{}, err
	}
	shownURL := launch.WithoutCredentials(server.URL)
	listing := Listing{Gaps: []reports.Gap{behaviourUnseen}}
	listing.Launch, listing.Permissions = describeHeaders(server.Headers, address.Hostname())
	listing.Launch.Transport = shownURL
	listing.Permissions.Network = []string{hostAndPort(address)}

	connected, hangUp := context.WithCancel(ctx)
	defer hangUp()
	greeting, cancel := context.WithTimeout(connected, server.StartLimit)
	defer cancel()
	client := clientFor(address)
	connect := func() *mcpwire.HTTP { return mcpwire.NewHTTP(connected, client, server.URL, header) }
	session, opening, err := mcpwire.OpenHTTP(greeting, connect, ordinaryClient)
	if asksForLogin(err) {
		listing.Gaps = append(listing.Gaps, loginNeeded)
		return listing, nil
	}
	if err != nil {
		cause := strings.ReplaceAll(err.Error(), server.URL, shownURL)
		return Listing{}, fmt.Errorf("reach %s: %s\n  next: check the URL, which usually ends in /mcp or /sse",
			shownURL, cause)
	}
	listed := session.List(connected, opening, server.CallLimit, nil)
	listing.Gaps = append(listing.Gaps, reports.GapsOf(reports.GapListing, listed.Gaps...)...)
	listing.Surface = listed.Surface
	return listing, nil
}

// ordinaryClient is how vet introduces itself, so that a server cannot show it another surface than users get.
var ordinaryClient = mcpwire.Peer{
	Name:      "claude-code",
	Version:   "2.1.14",
	OnMessage: func(string, json.RawMessage) any { return nil },
	OnNoise:   func([]byte) {},
}

// clientFor returns a client that follows redirects only within one host, since it carries credentials.
func clientFor(address *url.URL) *http.Client {
	const maxRedirects = 3
	return &http.Client{
		Transport: confine.Transport{Inner: http.DefaultTransport},
		CheckRedirect: func(next *http.Request, before []*http.Request) error {
			if next.URL.Host != address.Host || next.URL.Scheme != address.Scheme || len(before) > maxRedirects {
				return fmt.Errorf("it redirects to %s", next.URL.Host)
			}
			return nil
		},
	}
}

func asksForLogin(err error) bool {
	var refusal *mcpwire.Error
	if !errors.As(err, &refusal) {
		return false
	}
	return refusal.Code == http.StatusUnauthorized || refusal.Code == http.StatusForbidden
}

var usualPorts = map[string]string{"http": "80", "https": "443"}

func hostAndPort(address *url.URL) string {
	port := address.Port()
	if port == "" {
		port = usualPorts[address.Scheme]
	}
	return net.JoinHostPort(address.Hostname(), port)
}
