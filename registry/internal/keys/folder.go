package keys

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/sigstore/sigstore/pkg/signature"

	"vet.invalid/vet/internal/files/atomicfile"
)

const (
	ringSchema   = "vet.keys/v1"
	ringFile     = "ring.json"
	firstKeyFile = "signing.key"
)

// Ring is the keys, oldest first, and where the last one's private half is: a file in the folder, or a KMS.
type Ring struct {
	Schema  string `json:"schema"`
	Keys    []Key  `json:"keys"`
	Private string `json:"private"`

	signer signature.Signer // loaded on first use
}

// Present is the key that signs now.
func (r *Ring) Present() Key { return r.Keys[len(r.Keys)-1] }

// Folder holds a ring. Until the first rotation it is only a key pair, with no ring file.
type Folder struct {
	Dir string

	lock       sync.Mutex
	cached     *Ring
	cachedFrom []byte // the file that it was parsed from
}

// PublicKeyPath is the file that holds the present key, as cosign takes it.
func (f *Folder) PublicKeyPath() string { return filepath.Join(f.Dir, "cosign.pub") }

// Ensure makes the pair on first use. Of several vets that race, one key wins.
func (f *Folder) Ensure() error {
	if _, err := os.Stat(f.PublicKeyPath()); err == nil {
		return nil
	}
	if err := f.generate(firstKeyFile); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	_, key, err := f.load(firstKeyFile)
	if err != nil {
		return err
	}
	return f.writePublicKey(key)
}

func (f *Folder) writePublicKey(key Key) error {
	return atomicfile.Write(f.PublicKeyPath(), f.Dir, strings.NewReader(key.Public))
}

// Ring returns the keys as they are now. It reads the file each time, since another process may have rotated them.
func (f *Folder) Ring() (*Ring, error) {
	ring, err := f.readRing()
	if err != nil {
		return nil, fmt.Errorf("load the public key in %s: %w", f.Dir, err)
	}
	return ring, nil
}

func (f *Folder) readRing() (*Ring, error) {
	parse := parseRing
	stored, err := os.ReadFile(filepath.Join(f.Dir, ringFile))
	if errors.Is(err, fs.ErrNotExist) {
		parse = parseFirstKey
		stored, err = os.ReadFile(f.PublicKeyPath())
	}
	if err != nil {
		return nil, err
	}
	f.lock.Lock()
	defer f.lock.Unlock()
	if f.cached != nil && bytes.Equal(stored, f.cachedFrom) {
		return f.cached, nil
	}
	ring, err := parse(stored)
	if err != nil {
		return nil, err
	}
	f.cached = ring
	f.cachedFrom = stored
	return ring, nil
}

// parseFirstKey returns the ring of a folder whose key was never rotated.
func parseFirstKey(pem []byte) (*Ring, error) {
	key, err := Parse(string(pem))
	if err != nil {
		return nil, err
	}
	return &Ring{Schema: ringSchema, Keys: []Key{key}, Private: firstKeyFile}, nil
}

func parseRing(text []byte) (*Ring, error) {
	ring := &Ring{Schema: ringSchema, Private: firstKeyFile}
	if json.Unmarshal(text, ring) != nil || ring.Schema != ringSchema || len(ring.Keys) == 0 {
		return nil, fmt.Errorf("%s is not in the format %s", ringFile, ringSchema)
	}
	for i, stored := range ring.Keys {
		key, err := Parse(stored.Public)
		if err != nil {
			return nil, err
		}
		key.Distrusted = stored.Distrusted
		ring.Keys[i] = key
	}
	return ring, nil
}

// Keys returns the public keys, oldest first.
func (f *Folder) Keys() ([]Key, error) {
	ring, err := f.Ring()
	if err != nil {
		return nil, err
	}
	return ring.Keys, nil
}

// AllVerifiers returns a verifier for each key, distrusted or not, oldest first.
// It returns none if the keys cannot be read, and then nothing verifies.
func (f *Folder) AllVerifiers() []signature.Verifier {
	all, _ := f.Keys()
	return Verifiers(all...)
}

// TrustedVerifiers is AllVerifiers without the distrusted keys.
func (f *Folder) TrustedVerifiers() []signature.Verifier {
	all, _ := f.Keys()
	trusted := slices.DeleteFunc(slices.Clone(all), func(key Key) bool { return key.Distrusted })
	return Verifiers(trusted...)
}

// Signer loads the present private key.
func (f *Folder) Signer() (signature.Signer, error) {
	ring, err := f.Ring()
	if err != nil {
		return nil, err
	}
	f.lock.Lock()
	defer f.lock.Unlock()
	if ring.signer != nil {
		return ring.signer, nil
	}
	signer, key, err := f.load(ring.Private)
	if err != nil {
		return nil, err
	}
	if key.ID != ring.Present().ID {
		return nil, fmt.Errorf("the signing key %s is not the one that the registry's public key belongs to",
			ring.Private)
	}
	ring.signer = signer
	return signer, nil
}
