package main

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/oauth2"

	"vet.invalid/vet/gateway"
	"vet.invalid/vet/internal/network/oauth"
	"vet.invalid/vet/internal/network/site"
)

const gatewayTokenVariable = "VET_GATEWAY_TOKEN"

func (a *app) connectCommand() *cobra.Command {
	var request oauth.Request
	cmd := &cobra.Command{
		Use:   "connect URL",
		Short: "Serve a company's gateway to an MCP client, on any system",
		Long: "Serve a company's gateway to an MCP client, on any system. It signs you in first, if you are not.\n" +
			"A URL with no path is all its servers as one. For a gateway with --tokens, set $VET_GATEWAY_TOKEN.",
		Example: "  vet connect https://mcp.example.com",
		Args:    exactly(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			endpoint, authorised, err := a.reachGateway(cmd, args[0], request)
			if err != nil {
				return err
			}
			return gateway.Connect(cmd.Context(), endpoint.String(), authorised, cmd.InOrStdin(), cmd.OutOrStdout())
		},
	}
	addSignInFlags(cmd, &request)
	return cmd
}

// reachGateway returns a gateway's endpoint, and a transport that has the user's token. It signs them in if need be.
// The sign-in is kept under the URL as it was typed, so that vet login and vet logout take the same.
func (a *app) reachGateway(
	cmd *cobra.Command, typed string, request oauth.Request,
) (*url.URL, http.RoundTripper, error) {
	endpoint, err := url.Parse(strings.TrimSuffix(typed, "/"))
	if err != nil || !site.IsSafeForTokens(endpoint) {
		return nil, nil, fmt.Errorf("%q must start with https://, unless it is on this machine", typed)
	}
	request.URL = endpoint.String()
	if endpoint.Path == "" {
		endpoint.Path = "/all"
	}
	logins, err := a.logins()
	if err != nil {
		return nil, nil, err
	}
	if token := strings.TrimSpace(os.Getenv(gatewayTokenVariable)); token != "" {
		source := oauth2.StaticTokenSource(&oauth2.Token{AccessToken: token})
		return endpoint, &oauth2.Transport{Source: source, Base: logins.Outside.Transport()}, nil
	}
	session, err := logins.OpenUsable(cmd.Context(), request.URL)
	if errors.Is(err, oauth.ErrSignInNeeded) {
		if _, err := signIn(cmd, logins, request); err != nil {
			return nil, nil, err
		}
		session, err = logins.Open(request.URL)
	}
	if err != nil {
		return nil, nil, err
	}
	return endpoint, session.Transport(logins.Outside.Transport()), nil
}
