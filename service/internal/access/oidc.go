package access

import (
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
		caller, err := o.verify(ctx, issuer, rawToken, "", "sub")
		if err == nil {
			return caller, nil
		}
		refusal = err
	}
	return Caller{}, refusal
}

// StartSignIn returns where to send a browser, and a secret for that browser alone to keep until it is back.
// The secret is the PKCE verifier, and the state and the nonce are derived from it, so the service stores nothing.
func (o *OIDC) StartSignIn(callback string) (address, secret string, err error) {
	flow, err := o.codeFlow(callback)
	if err != nil {
		return "", "", err
	}
	secret = oauth2.GenerateVerifier()
	address = flow.AuthCodeURL(stateOf(secret), oauth2.S256ChallengeOption(secret), oidc.Nonce(nonceOf(secret)))
	return address, secret, nil
}

// FinishSignIn returns the person whom the provider sent back with state and code.
func (o *OIDC) FinishSignIn(ctx context.Context, callback, secret, state, code string) (Caller, error) {
	if secret == "" || state != stateOf(secret) {
		return Caller{}, errors.New("this sign-in was not started in this browser, or took too long")
	}
	flow, err := o.codeFlow(callback)
	if err != nil {
		return Caller{}, err
	}
	tokens, err := flow.Exchange(oidc.ClientContext(ctx, providerClient), code, oauth2.VerifierOption(secret))
	if err != nil {
		return Caller{}, err
	}
	rawToken, _ := tokens.Extra("id_token").(string)
	return o.verify(ctx, *o.People, rawToken, nonceOf(secret), "email")
}

func stateOf(secret string) string { return hashOf("state " + secret) }

func nonceOf(secret string) string { return hashOf("nonce " + secret) }

// codeFlow returns the settings of the authorization code flow by which people sign in.
func (o *OIDC) codeFlow(callback string) (*oauth2.Config, error) {
	provider, err := o.provider(o.People.URL)
	if err != nil {
		return nil, err
	}
	return &oauth2.Config{
		ClientID:     o.People.Audience,
		ClientSecret: os.Getenv("VET_OIDC_SECRET"),
		Endpoint:     provider.Endpoint(),
		RedirectURL:  callback,
		Scopes:       []string{oidc.ScopeOpenID, "email", "profile"},
	}, nil
}

// verify checks an ID token's signature, audience and expiry, and its nonce if one is given. It returns its caller.
func (o *OIDC) verify(ctx context.Context, issuer Issuer, rawToken, nonce, defaultUserClaim string) (Caller, error) {
	provider, err := o.provider(issuer.URL)
	if err != nil {
		return Caller{}, err
	}
	token, err := provider.Verifier(&oidc.Config{ClientID: issuer.Audience}).Verify(ctx, rawToken)
	if err != nil {
		return Caller{}, err
	}
	if nonce != "" && token.Nonce != nonce {
		return Caller{}, errors.New("the token is for another sign-in")
	}
	var claims map[string]any
	if err := token.Claims(&claims); err != nil {
		return Caller{}, err
	}
	return issuer.callerWith(claims, defaultUserClaim)
}

// provider returns the provider at an issuer's URL, and discovers it if that has not been done yet.
func (o *OIDC) provider(issuerURL string) (*oidc.Provider, error) {
	if known, ok := o.providers.Load(issuerURL); ok {
		return known.(*oidc.Provider), nil
	}
	provider, err := oidc.NewProvider(oidc.ClientContext(context.Background(), providerClient), issuerURL)
	if err != nil {
		return nil, fmt.Errorf("reach the OIDC provider: %w", err)
	}
	o.providers.Store(issuerURL, provider)
	return provider, nil
}
