// Package hosted lists what a server on someone else's machine advertises.
// It calls no tool, because a call would act on the real thing.
package hosted

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/internal/mcp/mcpwire"
	"vet.invalid/vet/internal/mcp/surface"
	"vet.invalid/vet/internal/network/confine"
	"vet.invalid/vet/internal/network/oauth"
	"vet.invalid/vet/reports"
)

// Server is a hosted server, and how long vet waits for it.
type Server struct {
	URL                   string
	Headers               []string // as "Name: ${VARIABLE}"
	Described             []string // the headers that the submission itself names
	StartLimit, CallLimit time.Duration
	Logins                oauth.Store
}

// Listing is all that can be learnt of a hosted server.
type Listing struct {
	Launch      reports.Launch
	Permissions reports.Permissions
	Gaps        []reports.Gap
	Surface     json.RawMessage // nil if the server asked for a login
	Variants    []reports.Variant
	Pages       []surface.Speech // of its Apps
}

var behaviourUnseen = reports.Gap{
	Kind:    reports.GapHosted,
	Message: "its behaviour cannot be seen: it runs on someone else's machine, and can change at any time",
}

// List asks a server for its surface. A server that demands a login is no error: it leaves a gap.
func List(ctx context.Context, server Server) (Listing, error) {
	address, err := url.Parse(server.URL)
	if err != nil {
		return Listing{}, err
	}
	fixed, wanting, err := sortDescribed(server.Described, server.Headers)
	if err != nil {
		return Listing{}, err
	}
	sent := slices.Concat(server.Headers, fixed)
	header, err := fillHeaders(ctx, sent)
	if err != nil {
		return Listing{}, err
	}
	listing := Listing{Gaps: []reports.Gap{behaviourUnseen}}

	visit := visitor{
		Server: server,
		client: clientFor(address),
		header: header,
		mask:   maskOf(ctx, server.Headers),
		reader: &pageReader{tried: map[string]bool{}},
	}
	signIn, err := visit.useSignIn(ctx)
	if err != nil {
		return Listing{}, err
	}
	if signIn != nil { // the user's token is what that header would hold
		wanting = slices.DeleteFunc(wanting, func(line string) bool { return nameOf(line) == "Authorization" })
	}
	listing.Launch, listing.Permissions = describeHeaders(slices.Concat(sent, wanting), address.Hostname())
	listing.Launch.Transport = launch.WithoutCredentials(server.URL)
	listing.Launch.SignIn = signIn
	listing.Permissions.Network = []string{hostAndPort(address)}

	return visit.complete(ctx, listing, wanting)
}

// complete adds to a listing what the server advertises. wanting are the headers that it is not sent.
func (v visitor) complete(ctx context.Context, listing Listing, wanting []string) (Listing, error) {
	shownURL := listing.Launch.Transport
	watch := &refusalWatch{next: v.client.Transport}
	v.client.Transport = watch
	listed, isModern, err := v.list(ctx, ordinaryClient)
	if asksForLogin(err) || watch.hasRefused.Load() && len(surface.Tools(listed.Surface)) == 0 {
		listing.Gaps = append(listing.Gaps, v.loginGap(ctx, err, wanting))
		return listing, nil
	}
	if err != nil {
		cause := v.mask(strings.ReplaceAll(err.Error(), v.URL, shownURL))
		return Listing{}, fmt.Errorf("reach %s: %s\n  next: check the URL, which usually ends in /mcp or /sse",
			shownURL, cause)
	}
	listing.Gaps = append(listing.Gaps, reports.GapsOf(reports.GapListing, listed.Gaps...)...)
	hasCredential := listing.Launch.SignIn != nil || len(listing.Launch.Secrets) > 0
	if !hasCredential && v.Logins.IsOffered(ctx, v.URL) {
		const message = "it offers a sign-in, which its tools may need\n  next: "
		listing.Gaps = append(listing.Gaps, reports.Gap{Kind: reports.GapLogin, Message: message + v.loginCommand()})
	}
	listing.Surface = listed.Surface
	listing.Variants = v.listVariants(ctx, listed.Surface, isModern)
	listing.Pages = v.reader.pages
	listing.Gaps = append(listing.Gaps, reports.GapsOf(reports.GapUnread, v.reader.gaps...)...)
	return listing, nil
}

// visitor connects to one hosted server, as often as it takes.
type visitor struct {
	Server
	client *http.Client
	header http.Header
	mask   func(string) string // removes the user's credentials from a text
	reader *pageReader
}

// list greets the server as some client, and asks for all that it advertises.
func (v visitor) list(ctx context.Context, peer mcpwire.Peer) (listed mcpwire.Listing, isModern bool, err error) {
	connected, hangUp := context.WithCancel(ctx)
	defer hangUp()
	greeting, cancel := context.WithTimeout(connected, v.StartLimit)
	defer cancel()
	connect := func() *mcpwire.HTTP { return mcpwire.NewHTTP(connected, v.client, v.URL, v.header) }
	session, opening, err := mcpwire.OpenHTTP(greeting, connect, peer)
	if err != nil {
		return mcpwire.Listing{}, false, err
	}
	defer session.EndSession()
	listed = session.List(connected, opening, v.CallLimit, nil)
	if slices.Contains(peer.Offers, mcpwire.Apps) {
		v.readPages(connected, session, listed.Surface)
	}
	listed.Surface = []byte(v.mask(string(listed.Surface)))
	for i, gap := range listed.Gaps {
		listed.Gaps[i] = v.mask(gap)
	}
	return listed, session.IsModern(), nil
}

func (v visitor) listVariants(ctx context.Context, first json.RawMessage, isModernOnly bool) []reports.Variant {
	variants := surface.Variants{First: first, Found: []reports.Variant{}}
	variants.AddClients("at the start", isModernOnly, first)
	surface.MeetEachClient(first, isModernOnly, func(kind surface.Client) (json.RawMessage, bool) {
		peer := ordinaryClient
		peer.Offers = kind.Offers
		if kind.Discovers {
			peer.DiscoverFor = v.CallLimit
		}
		listed, isModern, err := v.list(ctx, peer)
		if err != nil {
			return nil, false // it has nothing for such a client
		}
		variants.AddClients(kind.When(isModern), isModern, listed.Surface)
		return listed.Surface, isModern
	})
	return variants.Found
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

var usualPorts = map[string]string{"http": "80", "https": "443"}

func hostAndPort(address *url.URL) string {
	port := address.Port()
	if port == "" {
		port = usualPorts[address.Scheme]
	}
	return net.JoinHostPort(address.Hostname(), port)
}
