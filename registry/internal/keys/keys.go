// Package keys keeps the registry's signing key.
package keys

import (
	"bytes"
	"crypto"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/sigstore/cosign/v2/pkg/cosign"
	"github.com/sigstore/sigstore/pkg/cryptoutils"
	"github.com/sigstore/sigstore/pkg/signature"

	"vet.invalid/vet/internal/atomicfile"
)

// Folder holds one key pair.
type Folder string

func (f Folder) private() string { return filepath.Join(string(f), "signing.key") }

// Public is the path of the key that verifies, as cosign takes it.
func (f Folder) Public() string { return filepath.Join(string(f), "cosign.pub") }

// Ensure makes the pair on first use. Of several vets that race, one key wins.
func (f Folder) Ensure() error {
	if _, err := os.Stat(f.Public()); err == nil {
		return nil
	}
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return err
	}
	key, err := cosign.GeneratePrivateKey()
	if err != nil {
		return err
	}
	pem, err := cryptoutils.MarshalPrivateKeyToPEM(key)
	if err != nil {
		return err
	}
	if err := atomicfile.Create(f.private(), string(f), bytes.NewReader(pem)); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	signer, err := f.Signer()
	if err != nil {
		return err
	}
	public, err := signer.PublicKey()
	if err == nil {
		pem, err = cryptoutils.MarshalPublicKeyToPEM(public)
	}
	if err != nil {
		return err
	}
	return atomicfile.Write(f.Public(), string(f), bytes.NewReader(pem))
}

// Signer loads the private key.
func (f Folder) Signer() (signature.Signer, error) {
	signer, err := signature.LoadSignerFromPEMFile(f.private(), crypto.SHA256, nil)
	if err != nil {
		return nil, fmt.Errorf("load the signing key %s: %w\n  next: restore it from a backup", f.private(), err)
	}
	return signer, nil
}

// Parse reads a public key in PEM.
func Parse(pem string) (signature.Verifier, error) {
	key, err := cryptoutils.UnmarshalPEMToPublicKey([]byte(pem))
	if err != nil {
		return nil, err
	}
	return signature.LoadVerifier(key, crypto.SHA256)
}

// Verifier loads the public key.
func (f Folder) Verifier() (signature.Verifier, error) {
	verifier, err := signature.LoadVerifierFromPEMFile(f.Public(), crypto.SHA256)
	if err != nil {
		return nil, fmt.Errorf("load the public key %s: %w", f.Public(), err)
	}
	return verifier, nil
}
