package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"vet.invalid/vet/cmd/internal/listener"
	"vet.invalid/vet/gateway"
)

// listenFlags holds the flags with which vet run serves over HTTP.
type listenFlags struct {
	listen    string
	tls       listener.TLS
	tokenFile string
	provider  gateway.Provider
	keyFile   string
}

func (f *listenFlags) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.listen, "listen", "",
		"serve over streamable HTTP at this `address`: each server as /mcp/NAME, and all as one as /all")
	flags.StringVar(&f.tokenFile, "tokens", "",
		"with --listen, a `file` with a user and a bearer token on each line (default: one token is made and printed)")
	flags.StringVar(&f.tls.CertFile, "tls-cert", "", "with --listen, the certificate `file`")
	flags.StringVar(&f.tls.KeyFile, "tls-key", "", "with --listen, the private key `file`")
	flags.BoolVar(&f.tls.BehindProxy, "behind-tls-proxy", false, "with --listen, allow plain HTTP beyond loopback")
	flags.StringVar(&f.provider.Issuer, "issuer", "",
		"with --listen, have people sign in at this OIDC provider's `URL`")
	flags.StringVar(&f.provider.URL, "url", "", "with --issuer, the `URL` at which clients reach this gateway")
	flags.StringVar(&f.provider.Audience, "audience", "",
		"with --issuer, the `audience` of its tokens, if not that URL")
	flags.StringArrayVar(&f.provider.Scopes, "scope", nil, "with --issuer, a `scope` that clients are to ask for")
	flags.StringVar(&f.provider.UserClaim, "user-claim", "email", "with --issuer, the `claim` that names a person")
	flags.StringVar(&f.provider.GroupsClaim, "groups-claim", "groups", "with --issuer, the `claim` with their groups")
	flags.StringVar(&f.keyFile, "accounts-key", "",
		"with --issuer, the `file` with the age key that encrypts the accounts (default: accounts.key in $VET_HOME)")
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	cmd.MarkFlagsMutuallyExclusive("tokens", "issuer")
}

// serveOverHTTP serves until the command is interrupted, and then waits for the sandboxes to be gone.
func serveOverHTTP(cmd *cobra.Command, g *gateway.Gateway, config gateway.ListenConfig, given listenFlags) error {
	var err error
	if given.provider.Issuer == "" {
		if config.Tokens, err = bearerTokens(cmd, given.tokenFile); err != nil {
			return err
		}
	}
	socket, err := listener.Open(given.listen, given.tls, "add --tls-cert and --tls-key, or --behind-tls-proxy")
	if err != nil {
		return err
	}
	defer socket.Close()
	given.provider.URL = strings.TrimSuffix(given.provider.URL, "/")
	if given.provider.Issuer != "" && given.provider.URL == "" && socket.Exposed {
		return errors.New("a token names the gateway that it is for\n  next: add --url, as clients reach this one")
	}
	given.provider.URL = cmp.Or(given.provider.URL, socket.URL)
	if given.provider.Issuer != "" {
		config.Provider = &given.provider
		config.KeyFile = given.keyFile
	}
	ctx, stop := context.WithCancel(cmd.Context())
	defer stop()
	handler, err := g.Listen(ctx, config)
	if err != nil {
		return err
	}
	for _, name := range config.Names {
		fmt.Fprintf(cmd.ErrOrStderr(), "vet: serving %s/mcp/%s\n", given.provider.URL, name)
	}
	if config.All != nil {
		fmt.Fprintf(cmd.ErrOrStderr(), "vet: serving %s/mcp\n", given.provider.URL)
	} else if len(config.Names) > 1 {
		fmt.Fprintf(cmd.ErrOrStderr(), "vet: they are all at %s/all\n", given.provider.URL)
	}
	err = socket.Serve(ctx, handler, cmd.ErrOrStderr())
	stop()
	handler.Wait()
	return err
}

// bearerTokens returns the user of each token in a file, as that is at the time. With no file, it makes one token and
// prints it.
func bearerTokens(cmd *cobra.Command, file string) (func() map[string]string, error) {
	if file != "" {
		return listener.WatchTokens(file, func(err error) { printError(cmd.ErrOrStderr(), err) })
	}
	token := rand.Text()
	fmt.Fprintln(cmd.ErrOrStderr(), "vet: clients must send the header Authorization: Bearer", token)
	return func() map[string]string { return map[string]string{token: actor()} }, nil
}
