// Package keys keeps the registry's signing key, and the public keys of those before it.
package keys

import (
	"crypto"
	"crypto/sha256"
	"fmt"

	"github.com/sigstore/sigstore/pkg/cryptoutils"
	"github.com/sigstore/sigstore/pkg/signature"
)

// Key is a public key that has signed for the registry.
type Key struct {
	ID         string `json:"id"`
	Public     string `json:"public"`
	Distrusted bool   `json:"distrusted"`

	verifier signature.Verifier
}

// Parse reads a public key in PEM.
func Parse(pem string) (Key, error) {
	public, err := cryptoutils.UnmarshalPEMToPublicKey([]byte(pem))
	if err != nil {
		return Key{}, err
	}
	verifier, err := signature.LoadVerifier(public, crypto.SHA256)
	if err != nil {
		return Key{}, err
	}
	der, _ := cryptoutils.MarshalPublicKeyToDER(public) // it was just read from DER
	return Key{ID: fmt.Sprintf("%.8x", sha256.Sum256(der)), Public: pem, verifier: verifier}, nil
}

// ParseTrusted returns a verifier for each of some public keys in PEM.
func ParseTrusted(pems []string) ([]signature.Verifier, error) {
	var verifiers []signature.Verifier
	for i, pem := range pems {
		key, err := Parse(pem)
		if err != nil {
			return nil, fmt.Errorf("trusted key number %d: %w", i+1, err)
		}
		verifiers = append(verifiers, key.verifier)
	}
	return verifiers, nil
}

// Verifiers returns a verifier for each key, in their order.
func Verifiers(keys ...Key) []signature.Verifier {
	var verifiers []signature.Verifier
	for _, key := range keys {
		verifiers = append(verifiers, key.verifier)
	}
	return verifiers
}
