package keys

import (
	"bytes"
	"context"
	"crypto"
	"crypto/elliptic"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/sigstore/sigstore/pkg/cryptoutils"
	"github.com/sigstore/sigstore/pkg/signature"
	"github.com/sigstore/sigstore/pkg/signature/kms"

	"vet.invalid/vet/internal/files/atomicfile"
)

const passphraseVariable = "VET_KEY_PASSPHRASE"

// passphrase is a cryptoutils.PassFunc. With no passphrase, a new key is stored unencrypted.
func passphrase(bool) ([]byte, error) {
	if words := os.Getenv(passphraseVariable); words != "" {
		return []byte(words), nil
	}
	return nil, nil
}

// isKMS tells a reference such as "hashivault://vet" from the name of a file in the folder.
func isKMS(private string) bool { return strings.Contains(private, "://") }

// generate writes a new private key to a file in the folder, unless that file exists.
func (f *Folder) generate(name string) error {
	private, _, err := cryptoutils.GeneratePEMEncodedECDSAKeyPair(elliptic.P256(), passphrase)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(f.Dir, 0o700); err != nil {
		return err
	}
	return f.create(name, private)
}

func (f *Folder) create(name string, pem []byte) error {
	return atomicfile.Create(filepath.Join(f.Dir, name), f.Dir, bytes.NewReader(pem))
}

// load returns the signer of a private key, and its public half.
func (f *Folder) load(private string) (signature.Signer, Key, error) {
	signer, err := f.openSigner(private)
	if err != nil {
		return nil, Key{}, fmt.Errorf("load the signing key %s: %w", private, err)
	}
	pem, err := publicPEM(signer)
	if err != nil {
		return nil, Key{}, fmt.Errorf("load the signing key %s: %w", private, err)
	}
	key, err := Parse(string(pem))
	return signer, key, err
}

func (f *Folder) openSigner(private string) (signature.Signer, error) {
	if isKMS(private) {
		return kms.Get(context.Background(), private, crypto.SHA256)
	}
	signer, err := signature.LoadSignerFromPEMFile(filepath.Join(f.Dir, private), crypto.SHA256, passphrase)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%w\n  next: restore it from a backup", err)
	case err != nil:
		return nil, fmt.Errorf("%w\n  next: if it has a passphrase, set %s", err, passphraseVariable)
	}
	return signer, nil
}

func publicPEM(signer signature.Signer) ([]byte, error) {
	public, err := signer.PublicKey()
	if err != nil {
		return nil, err
	}
	return cryptoutils.MarshalPublicKeyToPEM(public)
}

// discard deletes a private key's file. A key in a KMS is left to its owner.
func (f *Folder) discard(private string) {
	if !isKMS(private) {
		os.Remove(filepath.Join(f.Dir, private))
	}
}
