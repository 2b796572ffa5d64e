package keys

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"vet.invalid/vet/internal/files/atomicfile"
)

// Rotate makes another key the present one, and deletes the private half of the one before.
// to is a KMS reference, or the path of a private key to copy, or empty for a new key.
func (f *Folder) Rotate(to string) (Key, error) {
	old, err := f.Ring()
	if err != nil {
		return Key{}, err
	}
	private := "signing-" + strings.ToLower(rand.Text()[:8]) + ".key"
	if isKMS(to) {
		private = to
	}
	key, err := f.addKey(old, private, to)
	if err != nil {
		f.discard(private)
		return Key{}, err
	}
	f.discard(old.Private)
	return key, f.writePublicKey(key)
}

// addKey saves a ring that ends with a new key, whose private half comes from source and is kept as private.
func (f *Folder) addKey(old *Ring, private, source string) (Key, error) {
	if err := f.providePrivateKey(private, source); err != nil {
		return Key{}, err
	}
	_, key, err := f.load(private)
	if err != nil {
		return Key{}, err
	}
	if slices.ContainsFunc(old.Keys, func(used Key) bool { return used.ID == key.ID }) {
		return Key{}, errors.New("that key has been used here before")
	}
	return key, f.saveRing(append(slices.Clone(old.Keys), key), private)
}

func (f *Folder) providePrivateKey(name, source string) error {
	switch {
	case isKMS(source):
		return nil
	case source == "":
		return f.generate(name)
	}
	pem, err := os.ReadFile(source)
	if err != nil {
		return err
	}
	return f.create(name, pem)
}

// Distrust marks an earlier key as one whose approvals no longer count.
func (f *Folder) Distrust(id string) error {
	ring, err := f.Ring()
	if err != nil {
		return err
	}
	keys := slices.Clone(ring.Keys)
	at := slices.IndexFunc(keys, func(key Key) bool { return key.ID == id })
	if at < 0 {
		return fmt.Errorf("there is no key %q\n  next: vet key list", id)
	}
	if at == len(keys)-1 {
		return errors.New("that key still signs\n  next: vet key rotate")
	}
	keys[at].Distrusted = true
	return f.saveRing(keys, ring.Private)
}

func (f *Folder) saveRing(keys []Key, private string) error {
	text, err := json.MarshalIndent(Ring{Schema: ringSchema, Keys: keys, Private: private}, "", "  ")
	if err != nil {
		return err
	}
	return atomicfile.Write(filepath.Join(f.Dir, ringFile), f.Dir, bytes.NewReader(text))
}
