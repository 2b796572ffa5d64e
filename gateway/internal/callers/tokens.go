// Package callers tells who sent a request to a listener: by a token from a file, or by one that the company's OIDC
// provider signed.
package callers

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"strings"

	"vet.invalid/vet/gateway/internal/transport"
)

// Tokens returns the user of each bearer token, as they now are.
type Tokens func() map[string]string

// Identify answers a request that has no known token.
func (t Tokens) Identify(w http.ResponseWriter, r *http.Request) (caller transport.Caller, isKnown bool) {
	// Hashes are compared, so that the time that this takes says nothing of any token or its length.
	given := sha256.Sum256([]byte(bearerOf(r)))
	for token, user := range t() {
		if known := sha256.Sum256([]byte(token)); subtle.ConstantTimeCompare(known[:], given[:]) == 1 {
			caller = transport.Caller{ID: user, Name: user}
		}
	}
	if caller.ID == "" {
		w.Header().Set("WWW-Authenticate", "Bearer")
		http.Error(w, "a bearer token is required", http.StatusUnauthorized)
	}
	return caller, caller.ID != ""
}

func bearerOf(r *http.Request) string {
	header := r.Header.Get("Authorization")
	if scheme, token, _ := strings.Cut(header, " "); strings.EqualFold(scheme, "Bearer") {
		return token
	}
	return header
}
