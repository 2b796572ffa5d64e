package oauth

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
)

// protection is what a server says of how it is protected.
type protection struct {
	resource  string
	issuers   []string
	needed    []string // the scopes that its challenge names
	supported []string
	// isAssumed is set if it has no metadata, and so is taken for its own issuer, as under the revision of March 2025.
	isAssumed bool
}

// bearerChallenge returns the parameters of a response's WWW-Authenticate: Bearer.
func bearerChallenge(response *http.Response) map[string]string {
	challenges, _ := oauthex.ParseWWWAuthenticate(response.Header.Values("WWW-Authenticate")) // a broken one is none
	for _, challenge := range challenges {
		if strings.EqualFold(challenge.Scheme, "bearer") {
			return challenge.Params
		}
	}
	return nil
}

// probe is a request that a server may refuse for want of a token. Some let anyone greet them.
type probe struct{ method, revision, params string }

const (
	vetsInfo   = `{"name":"vet","version":"1"}`
	modernMeta = `{"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28",` +
		`"io.modelcontextprotocol/clientCapabilities":{},"io.modelcontextprotocol/clientInfo":` + vetsInfo + `}}`
)

var probes = []probe{
	{"initialize", "", `{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":` + vetsInfo + `}`},
	{"tools/list", "2026-07-28", modernMeta},
}

// challengeOf returns how a server asks for a token, or nil if it does not.
func challengeOf(ctx context.Context, web *http.Client, server string) (map[string]string, error) {
	for _, p := range probes {
		if challenge, err := p.send(ctx, web, server); challenge != nil || err != nil {
			return challenge, err
		}
	}
	return nil, nil
}

func (p probe) send(ctx context.Context, web *http.Client, server string) (map[string]string, error) {
	body := fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":%q,"params":%s}`, p.method, p.params)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, server, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	request.Header.Set("Mcp-Method", p.method)
	if p.revision != "" {
		request.Header.Set("Mcp-Protocol-Version", p.revision)
	}
	response, err := web.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return bearerChallenge(response), nil
}

// discoverProtection reads a server's resource metadata (RFC 9728).
func discoverProtection(ctx context.Context, web *http.Client, server string) (protection, error) {
	challenge, err := challengeOf(ctx, web, server)
	if err != nil {
		return protection{}, err
	}
	address, err := url.Parse(canonical(server))
	if err != nil {
		return protection{}, err
	}
	origin := address.Scheme + "://" + address.Host
	found := protection{needed: strings.Fields(challenge["scope"])}
	const wellKnown = "/.well-known/oauth-protected-resource"
	named := challenge["resource_metadata"]
	// The metadata must be of this very server, or a token for another could be had.
	ownNames := []string{server, origin + address.Path, origin + address.Path + "/", origin, origin + "/"}
	var namedErr error
	for _, document := range slices.Compact([]string{named, origin + wellKnown + address.Path, origin + wellKnown}) {
		if document == "" {
			continue
		}
		for _, resource := range ownNames {
			metadata, err := oauthex.GetProtectedResourceMetadata(ctx, document, resource, web)
			if err == nil && len(metadata.AuthorizationServers) > 0 {
				found.resource = resource
				found.issuers = metadata.AuthorizationServers
				found.supported = metadata.ScopesSupported
				return found, nil
			}
			isOfAnother := err != nil && strings.Contains(err.Error(), "got metadata resource")
			if namedErr == nil && (document == named || isOfAnother) {
				namedErr = errors.Join(errors.New("its resource metadata cannot be used"), err)
			}
			if !isOfAnother {
				break
			}
		}
	}
	if namedErr != nil {
		return protection{}, namedErr
	}
	found.resource = canonical(server)
	found.issuers = []string{origin}
	found.isAssumed = true
	return found, nil
}

func isSameIssuer(a, b string) bool { return strings.TrimSuffix(a, "/") == strings.TrimSuffix(b, "/") }

// issuer returns the one that is wanted if the server names that, and otherwise the first that it names.
func (p protection) issuer(wanted string) string {
	for _, issuer := range p.issuers {
		if isSameIssuer(issuer, wanted) {
			return issuer
		}
	}
	return p.issuers[0]
}

// discoverIssuer reads an issuer's metadata (RFC 8414, or OpenID's).
func discoverIssuer(
	ctx context.Context, web *http.Client, issuer string, isAssumed bool,
) (*oauthex.AuthServerMeta, error) {
	metadata, err := auth.GetAuthServerMetadata(ctx, issuer, web)
	switch {
	case err != nil:
		return nil, fmt.Errorf("read the metadata of %s: %w", issuer, err)
	case metadata != nil:
		return metadata, nil
	case !isAssumed:
		return nil, fmt.Errorf("its issuer, %s, has no metadata", issuer)
	}
	return &oauthex.AuthServerMeta{
		Issuer:                        issuer,
		AuthorizationEndpoint:         issuer + "/authorize",
		TokenEndpoint:                 issuer + "/token",
		RegistrationEndpoint:          issuer + "/register",
		CodeChallengeMethodsSupported: []string{"S256"},
	}, nil
}

// IsOffered reports whether a server says that it takes OAuth.
func (s Store) IsOffered(ctx context.Context, server string) bool {
	web := s.clientFor(hostsOf(server))
	found, err := discoverProtection(ctx, web, server)
	if err != nil || !found.isAssumed {
		return err == nil
	}
	metadata, _ := auth.GetAuthServerMetadata(ctx, found.issuers[0], web)
	return metadata != nil
}

// union returns some lists of scopes as one, in order.
func union(lists ...[]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}
