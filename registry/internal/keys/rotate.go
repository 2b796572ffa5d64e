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

// Rotate makes another key the present one: a KMS reference, a copy of a private key's file, or with neither, a new one.
func (f *Folder) Rotate(to string) (key Key, err error) {
	old, err := f.Ring()
	if err != nil {
		return key, err
	}
	private := "signing-" + strings.ToLower(rand.Text()[:8]) + ".key"
	switch {
	case isKMS(to):
		private = to
	case to == "":
		err = f.generate(private)
	default:
		var pem []byte
		if pem, err = os.ReadFile(to); err == nil {
			err = atomicfile.Create(filepath.Join(f.Dir, private), f.Dir, bytes.NewReader(pem))
		}
	}
	if err == nil {
		_, key, err = f.load(private)
	}
	if err == nil && slices.ContainsFunc(old.Keys, func(used Key) bool { return used.ID == key.ID }) {
		err = errors.New("that key has been used here before")
	}
	if err == nil {
		err = f.save(Ring{Keys: append(slices.Clone(old.Keys), key), Private: private})
	}
	if err != nil {
		f.discard(private)
		return key, err
	}
	f.discard(old.Private)
	return key, atomicfile.Write(f.Public(), f.Dir, strings.NewReader(key.Public))
}

func (f *Folder) discard(private string) {
	if !isKMS(private) {
		os.Remove(filepath.Join(f.Dir, private))
	}
}

// Distrust marks an earlier key as one whose approvals no longer count.
func (f *Folder) Distrust(id string) error {
	old, err := f.Ring()
	if err != nil {
		return err
	}
	ring := Ring{Keys: slices.Clone(old.Keys), Private: old.Private}
	switch at := slices.IndexFunc(ring.Keys, func(key Key) bool { return key.ID == id }); at {
	case -1:
		return fmt.Errorf("there is no key %q\n  next: vet key list", id)
	case len(ring.Keys) - 1:
		return errors.New("that key still signs\n  next: vet key rotate")
	default:
		ring.Keys[at].Distrusted = true
	}
	return f.save(ring)
}

func (f *Folder) save(ring Ring) error {
	ring.Schema = schema
	text, _ := json.MarshalIndent(ring, "", "  ")
	return atomicfile.Write(filepath.Join(f.Dir, ringFile), f.Dir, bytes.NewReader(text))
}
