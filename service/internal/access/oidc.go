package access

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
)

var providerClient = &http.Client{Timeout: 15 * time.Second}

// OIDC signs people in and verifies the tokens of CI jobs.
// It discovers each provider when that is first needed, so that one which is down stops nothing else.
type OIDC struct {
	People *Issuer
	Jobs   []Issuer

	providers sync.Map // of *oidc.Provider, by the issuer's URL
}

// IdentifyJob returns the CI job that a token was issued to. If every issuer refuses it, the last one's error is given.
func (o *OIDC) IdentifyJob(ctx context.Context, rawToken string) (Caller, error) {
	refusal := errors.New("the token is unknown, expired or revoked")
	isJWT := strings.Count(rawToken, ".") == 2
	if !isJWT {
		return Caller{}, refusal
	}
	for _, issuer := range o.Jobs {
		caller, err := o.jobOf(ctx, issuer, rawToken)
		if err == nil {
			return caller, nil
		}
		refusal = err
	}
	return Caller{}, refusal
}

func (o *OIDC) jobOf(ctx context.Context, issuer Issuer, rawToken string) (Caller, error) {
	provider, err := o.provider(issuer.URL)
	if err != nil {
		return Caller{}, err
	}
	claims, err := verifiedClaims(ctx, provider, issuer, rawToken)
	if err != nil {
		return Caller{}, err
	}
	return issuer.jobWith(claims)
}

// StartSignIn returns where to send a browser, and a secret for that browser alone to keep until it is back.
// The secret is the PKCE verifier, and the state and the nonce are derived from it, so the service stores nothing.
func (o *OIDC) StartSignIn(callback string) (address, secret string, err error) {
	// The provider is asked anew, so that a browser is not sent to one that has gone down since.
	provider, err := o.discover(o.People.URL)
	if err != nil {
		return "", "", err
	}
	flow := o.codeFlow(provider, callback)
	secret = oauth2.GenerateVerifier()
	address = flow.AuthCodeURL(stateOf(secret), oauth2.S256ChallengeOption(secret), oidc.Nonce(nonceOf(secret)))
	return address, secret, nil
}

// FinishSignIn returns the person whom the provider sent back with state and code.
func (o *OIDC) FinishSignIn(ctx context.Context, callback, secret, state, code string) (Caller, error) {
	if !IsOwnSignIn(secret, state) {
		return Caller{}, errors.New("this sign-in was not started in this browser, or took too long")
	}
	provider, err := o.provider(o.People.URL)
	if err != nil {
		return Caller{}, err
	}
	ctx = oidc.ClientContext(ctx, providerClient)
	tokens, err := o.codeFlow(provider, callback).Exchange(ctx, code, oauth2.VerifierOption(secret))
	if err != nil {
		return Caller{}, err
	}
	rawToken, _ := tokens.Extra("id_token").(string)
	claims, err := verifiedClaims(ctx, provider, *o.People, rawToken)
	if err != nil {
		return Caller{}, err
	}
	if claims["nonce"] != nonceOf(secret) {
		return Caller{}, errors.New("the token is for another sign-in")
	}
	lacksClaims := len(o.People.missingClaims(claims)) > 0 || claims[cmp.Or(o.People.User, "email")] == nil
	if lacksClaims {
		addUserInfo(ctx, provider, tokens, claims)
	}
	return o.People.callerWith(claims, "email")
}

// addUserInfo adds the claims that a provider leaves out of its ID token, as the standard lets it and as Okta does.
// If they cannot be had, the person gets only the role that the ID token earns.
func addUserInfo(ctx context.Context, provider *oidc.Provider, tokens *oauth2.Token, claims map[string]any) {
	info, err := provider.UserInfo(ctx, oauth2.StaticTokenSource(tokens))
	if err != nil || info.Subject != claims["sub"] {
		return
	}
	var more map[string]any
	if err := info.Claims(&more); err != nil {
		return
	}
	for name, value := range more {
		if claims[name] == nil {
			claims[name] = value
		}
	}
}

// IsOwnSignIn reports whether a provider's answer with some state is to the browser that has a secret.
func IsOwnSignIn(secret, state string) bool { return secret != "" && state == stateOf(secret) }

func stateOf(secret string) string { return hashOf("state " + secret) }

func nonceOf(secret string) string { return hashOf("nonce " + secret) }

// codeFlow returns the settings of the authorization code flow by which people sign in.
func (o *OIDC) codeFlow(provider *oidc.Provider, callback string) *oauth2.Config {
	var offered struct {
		Scopes []string `json:"scopes_supported"`
	}
	_ = provider.Claims(&offered) // a provider need not list any
	return &oauth2.Config{
		ClientID:     o.People.Audience,
		ClientSecret: os.Getenv("VET_OIDC_SECRET"),
		Endpoint:     provider.Endpoint(),
		RedirectURL:  callback,
		Scopes:       o.People.scopesAmong(offered.Scopes),
	}
}

// verifiedClaims checks an ID token's signature, audience and expiry, and returns its claims.
func verifiedClaims(
	ctx context.Context, provider *oidc.Provider, issuer Issuer, rawToken string,
) (map[string]any, error) {
	token, err := provider.Verifier(&oidc.Config{ClientID: issuer.Audience}).Verify(ctx, rawToken)
	if err != nil {
		return nil, err
	}
	var claims map[string]any
	err = token.Claims(&claims)
	return claims, err
}

// provider returns the provider at an issuer's URL, and discovers it if that has not been done yet.
func (o *OIDC) provider(issuerURL string) (*oidc.Provider, error) {
	if known, ok := o.providers.Load(issuerURL); ok {
		return known.(*oidc.Provider), nil
	}
	return o.discover(issuerURL)
}

func (o *OIDC) discover(issuerURL string) (*oidc.Provider, error) {
	provider, err := oidc.NewProvider(oidc.ClientContext(context.Background(), providerClient), issuerURL)
	if err != nil {
		return nil, fmt.Errorf("reach the OIDC provider: %w", err)
	}
	o.providers.Store(issuerURL, provider)
	return provider, nil
}
