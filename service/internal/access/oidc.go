package access

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
)

// Issuer is an OIDC provider whose word the service takes.
type Issuer struct {
	URL      string  `yaml:"issuer"`
	Audience string  `yaml:"audience"` // for people, the client's id
	User     string  `yaml:"user"`     // the claim that names the caller
	Grants   []Grant `yaml:"roles"`
}

// Grant gives a role to whoever has all of some claims. A * in a value stands for any text.
type Grant struct {
	Role   Role              `yaml:"role"`
	Claims map[string]string `yaml:"claims"`
}

// Check says what is wrong with an issuer's settings. public is for one that vouches for strangers too, as GitHub's does.
func (i Issuer) Check(public bool) error {
	if i.URL == "" || i.Audience == "" || len(i.Grants) == 0 {
		return errors.New("an OIDC provider needs issuer, audience and roles")
	}
	for _, grant := range i.Grants {
		if err := grant.Role.check(); err != nil {
			return err
		} else if public && len(grant.Claims) == 0 {
			return fmt.Errorf("%s: a role with no claims would go to every job of every customer", i.URL)
		}
	}
	return nil
}

func (i Issuer) callerWith(claims map[string]any, userClaim string) (caller Caller, err error) {
	// Some providers let people type in any address.
	if verified := claims["email_verified"]; verified != nil && fmt.Sprint(verified) != "true" {
		delete(claims, "email")
	}
	caller.User, _ = claims[cmp.Or(i.User, userClaim)].(string)
	for _, grant := range i.Grants {
		if grant.fits(claims) && grant.Role.Includes(caller.Role) {
			caller.Role = grant.Role
		}
	}
	if caller.User == "" {
		return Caller{}, fmt.Errorf("the token has no verified claim %q to name you by", cmp.Or(i.User, userClaim))
	} else if caller.Role == Anyone {
		return Caller{}, fmt.Errorf("%s has no role here", caller.User)
	}
	return caller, nil
}

func (g Grant) fits(claims map[string]any) bool {
	for name, wanted := range g.Claims {
		pattern := regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(wanted), `\*`, ".*") + "$")
		values, isList := claims[name].([]any)
		if !isList {
			values = []any{claims[name]}
		}
		if !slices.ContainsFunc(values, func(value any) bool { return value != nil && pattern.MatchString(fmt.Sprint(value)) }) {
			return false
		}
	}
	return true
}

// OIDC verifies tokens. It finds each provider when that is first needed, so that one which is down stops nothing else.
type OIDC struct {
	People *Issuer
	Jobs   []Issuer

	providers sync.Map
}

var providerClient = &http.Client{Timeout: 15 * time.Second}

func (o *OIDC) provider(issuer string) (*oidc.Provider, error) {
	if known, ok := o.providers.Load(issuer); ok {
		return known.(*oidc.Provider), nil
	}
	provider, err := oidc.NewProvider(oidc.ClientContext(context.Background(), providerClient), issuer)
	if err != nil {
		return nil, fmt.Errorf("reach the OIDC provider: %w", err)
	}
	o.providers.Store(issuer, provider)
	return provider, nil
}

func (o *OIDC) verify(ctx context.Context, issuer Issuer, raw, nonce, userClaim string) (Caller, error) {
	provider, err := o.provider(issuer.URL)
	if err != nil {
		return Caller{}, err
	}
	token, err := provider.Verifier(&oidc.Config{ClientID: issuer.Audience}).Verify(ctx, raw)
	if err != nil {
		return Caller{}, err
	} else if nonce != "" && token.Nonce != nonce {
		return Caller{}, errors.New("the token is for another sign-in")
	}
	var claims map[string]any
	if err := token.Claims(&claims); err != nil {
		return Caller{}, err
	}
	return issuer.callerWith(claims, userClaim)
}

// IdentifyJob returns the CI job that a token was issued to.
func (o *OIDC) IdentifyJob(ctx context.Context, raw string) (caller Caller, err error) {
	err = errors.New("the token is unknown, expired or revoked")
	for i := 0; i < len(o.Jobs) && err != nil && strings.Count(raw, ".") == 2; i++ {
		caller, err = o.verify(ctx, o.Jobs[i], raw, "", "sub")
	}
	return caller, err
}

func (o *OIDC) flow(callback string) (*oauth2.Config, error) {
	provider, err := o.provider(o.People.URL)
	if err != nil {
		return nil, err
	}
	return &oauth2.Config{
		ClientID: o.People.Audience, ClientSecret: os.Getenv("VET_OIDC_SECRET"), Endpoint: provider.Endpoint(), RedirectURL: callback,
		Scopes: []string{oidc.ScopeOpenID, "email", "profile"},
	}, nil
}

// StartSignIn returns where to send a browser, and a secret for that browser alone to keep until it is back.
func (o *OIDC) StartSignIn(callback string) (address, secret string, err error) {
	flow, err := o.flow(callback)
	if err != nil {
		return "", "", err
	}
	secret = oauth2.GenerateVerifier()
	return flow.AuthCodeURL(hashOf("state "+secret), oauth2.S256ChallengeOption(secret), oidc.Nonce(hashOf("nonce "+secret))), secret, nil
}

// FinishSignIn returns the person whom the provider sent back.
func (o *OIDC) FinishSignIn(ctx context.Context, callback, secret, state, code string) (Caller, error) {
	if secret == "" || state != hashOf("state "+secret) {
		return Caller{}, errors.New("this sign-in was not started in this browser, or took too long")
	}
	flow, err := o.flow(callback)
	if err != nil {
		return Caller{}, err
	}
	tokens, err := flow.Exchange(oidc.ClientContext(ctx, providerClient), code, oauth2.VerifierOption(secret))
	if err != nil {
		return Caller{}, err
	}
	raw, _ := tokens.Extra("id_token").(string)
	return o.verify(ctx, *o.People, raw, hashOf("nonce "+secret), "email")
}
