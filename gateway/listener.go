package gateway

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"vet.invalid/vet/gateway/internal/accounts"
	"vet.invalid/vet/gateway/internal/callers"
	"vet.invalid/vet/gateway/internal/transport"
	"vet.invalid/vet/internal/files/workdir"
	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/internal/network/account"
	"vet.invalid/vet/internal/network/outbound"
)

// Provider says whose tokens a gateway takes when people sign in to it.
type Provider = callers.Provider

// ListenConfig says what a Listener serves, and to whom.
type ListenConfig struct {
	// Names are each served at /mcp/NAME, the first at /mcp too, and all as one at /all.
	Names []string
	// All, if set, stands in their place. It returns the names that are approved, and /mcp then serves all as one too.
	All func(context.Context) ([]string, error)

	// Tokens returns the user of each bearer token. All those users share the gateway's credentials.
	Tokens func() map[string]string
	// Provider, if set, stands in its place. Each person then has an account, which is encrypted by the key in KeyFile.
	Provider *Provider
	KeyFile  string
}

// Listener serves approved servers over streamable HTTP, with a sandbox for each session.
type Listener struct {
	gateway *Gateway
	config  ListenConfig
	inner   *transport.Listener

	// These are set if people sign in.
	oidc     *callers.OIDC
	vault    *accounts.Vault
	unsealed *workdir.Dir
}

// asOne stands where a server's name would, for all of them as one.
const asOne = ""

// NewListener serves each of some names at /mcp/NAME, and the first at /mcp too, until ctx ends.
// tokens maps each bearer token to its user.
func (g *Gateway) NewListener(ctx context.Context, names []string, tokens map[string]string) (*Listener, error) {
	return g.Listen(ctx, ListenConfig{Names: names, Tokens: func() map[string]string { return tokens }})
}

// Listen returns a listener that serves until ctx ends.
func (g *Gateway) Listen(ctx context.Context, config ListenConfig) (*Listener, error) {
	for _, name := range config.Names {
		if _, err := g.config.Approvals.Admit(ctx, name); err != nil {
			return nil, err
		}
	}
	l := &Listener{gateway: g, config: config}
	identify := callers.Tokens(l.tokens).Identify
	if config.Provider != nil {
		if err := l.startSignIn(ctx); err != nil {
			return nil, err
		}
		identify = l.oidc.Identify
	}
	l.inner = transport.NewListener(ctx, transport.ListenerConfig{
		Identify: identify,
		NameAt:   l.nameAt,
		Admit: func(name string, caller transport.Caller) (transport.Open, error) {
			return l.admit(ctx, name, caller)
		},
		IsRefusal: isRefusal,
		Failed:    func(err error) { g.audit.Say("%v", err) },
	})
	return l, nil
}

func (l *Listener) startSignIn(ctx context.Context) error {
	own := l.gateway.config
	var err error
	if l.oidc, err = callers.NewOIDC(ctx, *l.config.Provider, clientFor(own.Outside)); err != nil {
		return err
	}
	if l.unsealed, err = workdir.New(own.Work); err != nil {
		return err
	}
	keyFile := cmp.Or(l.config.KeyFile, filepath.Join(own.Home, "accounts.key"))
	if l.vault, err = accounts.Open(filepath.Join(own.Home, "accounts"), keyFile, l.unsealed.Path); err != nil {
		l.unsealed.Close()
	}
	return err
}

func clientFor(outside outbound.Settings) *http.Client {
	return &http.Client{Transport: outside.Transport(), Timeout: 15 * time.Second}
}

func (l *Listener) tokens() map[string]string {
	tokens := l.config.Tokens()
	if users := slices.Compact(slices.Sorted(maps.Values(tokens))); len(users) > 1 {
		l.gateway.hasSeveralUsers.Store(true)
	}
	return tokens
}

func (l *Listener) nameAt(path string) (name string, isServed bool) {
	switch {
	case path == "/all", path == "/mcp" && l.config.All != nil:
		return asOne, true
	case path == "/mcp":
		return l.config.Names[0], true
	}
	name, isServed = strings.CutPrefix(path, "/mcp/")
	// With All, a version or an id is not served: only what an admin has approved last is.
	isAnyName := l.config.All != nil && name != "" && name == launch.NameOf(name) && !strings.HasPrefix(name, "#")
	return name, isServed && (isAnyName || slices.Contains(l.config.Names, name))
}

func (l *Listener) names(ctx context.Context) ([]string, error) {
	if l.config.All != nil {
		return l.config.All(ctx)
	}
	return l.config.Names, nil
}

func (l *Listener) userOf(caller transport.Caller) user {
	if l.vault == nil {
		return user{Caller: caller}
	}
	return user{Caller: caller, account: l.vault.Of(caller.ID), gatewayURL: l.config.Provider.URL}
}

func (l *Listener) admit(ctx context.Context, name string, caller transport.Caller) (transport.Open, error) {
	if name != asOne {
		return l.gateway.admit(ctx, name, l.userOf(caller))
	}
	names, err := l.names(ctx)
	if err != nil {
		return nil, err
	}
	return l.gateway.admitAsOne(ctx, names, l.userOf(caller))
}

func (l *Listener) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch path := r.URL.Path; {
	case path == "/healthz" && l.gateway.audit.Err() != nil:
		http.Error(w, "the audit log cannot be written", http.StatusServiceUnavailable)
	case path == "/healthz":
		fmt.Fprintln(w, "ok")
	case l.oidc != nil && strings.HasPrefix(path+"/", callers.MetadataPath+"/"):
		l.oidc.ServeHTTP(w, r)
	case l.oidc != nil && path == account.Path:
		l.serveAccount(w, r)
	default:
		l.inner.ServeHTTP(w, r)
	}
}

// Wait returns once the listener's context has ended and its sandboxes are gone.
func (l *Listener) Wait() {
	l.inner.Wait()
	if l.unsealed != nil {
		l.unsealed.Close()
	}
}
