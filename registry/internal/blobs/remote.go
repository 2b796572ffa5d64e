package blobs

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

// Remote holds every blob, so that several machines can share a store. The layout is then only a copy.
type Remote struct{ place place }

// place is a bucket or an OCI repository.
type place interface {
	fmt.Stringer
	fetch(digest v1.Hash) (io.ReadCloser, error)
	// push copies blobs from a layout. The last may refer to the others.
	push(from Layout, digests []v1.Hash) error
}

// NewRemote returns the Remote at an address. With no address it returns nil.
func NewRemote(address string) (*Remote, error) {
	if address == "" {
		return nil, nil
	}
	newPlace := newRepository
	if strings.HasPrefix(strings.ToLower(address), "s3:") {
		newPlace = newBucket
	}
	at, err := newPlace(address)
	if err != nil {
		return nil, err
	}
	return &Remote{place: at}, nil
}

func (r *Remote) String() string { return r.place.String() }

// Open opens a blob's file, fetching it first if it is kept elsewhere.
func (l Layout) Open(digest v1.Hash) (*os.File, error) {
	file, err := os.Open(l.path(digest))
	if l.Remote == nil || !errors.Is(err, fs.ErrNotExist) {
		return file, err
	}
	fetch := func() (io.ReadCloser, error) { return l.Remote.place.fetch(digest) }
	if err := l.put(digest, fetch); err != nil {
		return nil, err
	}
	return os.Open(l.path(digest))
}

// push copies stored blobs to the remote store, if there is one.
func (l Layout) push(digests ...v1.Hash) error {
	if l.Remote == nil {
		return nil
	}
	if err := l.Remote.place.push(l, digests); err != nil {
		return fmt.Errorf("push to %s: %w", l.Remote, err)
	}
	return nil
}
