// Package keys keeps the registry's signing key, and the public keys of those before it.
package keys

import (
	"bytes"
	"context"
	"crypto"
	"crypto/elliptic"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/sigstore/sigstore/pkg/cryptoutils"
	"github.com/sigstore/sigstore/pkg/signature"
	"github.com/sigstore/sigstore/pkg/signature/kms"

	"vet.invalid/vet/internal/files/atomicfile"
)

const (
	schema             = "vet.keys/v1"
	firstKey, ringFile = "signing.key", "ring.json"
	passphraseVariable = "VET_KEY_PASSPHRASE"
)

// Key is a public key that has signed for the registry.
type Key struct {
	ID         string `json:"id"`
	Public     string `json:"public"`
	Distrusted bool   `json:"distrusted"`

	verifier signature.Verifier
}

// Ring is the keys, oldest first, and where the last one's private half is: a file in the folder, or a KMS.
type Ring struct {
	Schema  string `json:"schema"`
	Keys    []Key  `json:"keys"`
	Private string `json:"private"`

	signer signature.Signer
}

// Folder holds a ring. Until the first rotation it is only a key pair.
type Folder struct {
	Dir string

	lock   sync.Mutex
	stored []byte
	ring   *Ring
}

// Public is the path of the present key, as cosign takes it.
func (f *Folder) Public() string { return filepath.Join(f.Dir, "cosign.pub") }

// Ensure makes the pair on first use. Of several vets that race, one key wins.
func (f *Folder) Ensure() error {
	if _, err := os.Stat(f.Public()); err == nil {
		return nil
	}
	if err := f.generate(firstKey); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	_, key, err := f.load(firstKey)
	if err != nil {
		return err
	}
	return atomicfile.Write(f.Public(), f.Dir, strings.NewReader(key.Public))
}

func passphrase(bool) ([]byte, error) {
	if words := os.Getenv(passphraseVariable); words != "" {
		return []byte(words), nil
	}
	return nil, nil
}

func (f *Folder) generate(name string) error {
	private, _, err := cryptoutils.GeneratePEMEncodedECDSAKeyPair(elliptic.P256(), passphrase)
	if err = errors.Join(err, os.MkdirAll(f.Dir, 0o700)); err != nil {
		return err
	}
	return atomicfile.Create(filepath.Join(f.Dir, name), f.Dir, bytes.NewReader(private))
}

func isKMS(private string) bool { return strings.Contains(private, "://") }

func (f *Folder) load(private string) (signer signature.Signer, key Key, err error) {
	if isKMS(private) {
		signer, err = kms.Get(context.Background(), private, crypto.SHA256)
	} else if signer, err = signature.LoadSignerFromPEMFile(filepath.Join(f.Dir, private), crypto.SHA256, passphrase); errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%w\n  next: restore it from a backup", err)
	} else if err != nil {
		err = fmt.Errorf("%w\n  next: if it has a passphrase, set %s", err, passphraseVariable)
	}
	var public crypto.PublicKey
	var pem []byte
	if err == nil {
		public, err = signer.PublicKey()
	}
	if err == nil {
		pem, err = cryptoutils.MarshalPublicKeyToPEM(public)
	}
	if err != nil {
		return nil, key, fmt.Errorf("load the signing key %s: %w", private, err)
	}
	key, err = Parse(string(pem))
	return signer, key, err
}

// Parse reads a public key in PEM.
func Parse(pem string) (key Key, err error) {
	public, err := cryptoutils.UnmarshalPEMToPublicKey([]byte(pem))
	if err != nil {
		return key, err
	}
	der, _ := cryptoutils.MarshalPublicKeyToDER(public) // it was just read
	key = Key{ID: fmt.Sprintf("%.8x", sha256.Sum256(der)), Public: pem}
	key.verifier, err = signature.LoadVerifier(public, crypto.SHA256)
	return key, err
}

// Ring returns the keys as they are now, since another process may have rotated them.
func (f *Folder) Ring() (*Ring, error) {
	stored, err := os.ReadFile(filepath.Join(f.Dir, ringFile))
	ring := &Ring{Schema: schema, Private: firstKey}
	if errors.Is(err, fs.ErrNotExist) {
		stored, err = os.ReadFile(f.Public())
		ring.Keys = []Key{{Public: string(stored)}}
	}
	f.lock.Lock()
	defer f.lock.Unlock()
	if err == nil && bytes.Equal(stored, f.stored) && f.ring != nil {
		return f.ring, nil
	}
	if err == nil && ring.Keys == nil && (json.Unmarshal(stored, ring) != nil || ring.Schema != schema || len(ring.Keys) == 0) {
		err = fmt.Errorf("%s is not in the format %s", ringFile, schema)
	}
	for i := 0; i < len(ring.Keys) && err == nil; i++ {
		distrusted := ring.Keys[i].Distrusted
		ring.Keys[i], err = Parse(ring.Keys[i].Public)
		ring.Keys[i].Distrusted = distrusted
	}
	if err != nil {
		return nil, fmt.Errorf("load the public key in %s: %w", f.Dir, err)
	}
	f.stored, f.ring = stored, ring
	return ring, nil
}

// Signer loads the present private key.
func (f *Folder) Signer() (signature.Signer, error) {
	ring, err := f.Ring()
	if err != nil {
		return nil, err
	}
	f.lock.Lock()
	defer f.lock.Unlock()
	if ring.signer == nil {
		signer, key, err := f.load(ring.Private)
		if err != nil {
			return nil, err
		} else if key.ID != ring.Present().ID {
			return nil, fmt.Errorf("the signing key %s is not the one that the registry's public key belongs to", ring.Private)
		}
		ring.signer = signer
	}
	return ring.signer, nil
}

// Present is the key that signs now.
func (r *Ring) Present() Key { return r.Keys[len(r.Keys)-1] }

// Verifiers returns those of some keys, in their order, with or without the distrusted.
func Verifiers(keys []Key, distrustedToo bool) (verifiers []signature.Verifier) {
	for _, key := range keys {
		if distrustedToo || !key.Distrusted {
			verifiers = append(verifiers, key.verifier)
		}
	}
	return verifiers
}
