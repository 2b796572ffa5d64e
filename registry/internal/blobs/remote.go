package blobs

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// Remote is an OCI repository that holds every blob, so that several machines can share a store.
// The layout is then only a copy.
type Remote struct {
	repository name.Repository
	options    []remote.Option
}

// NewRemote returns a Remote that signs in with Docker's credentials. With no repository it returns nil.
func NewRemote(repository string) (*Remote, error) {
	if repository == "" {
		return nil, nil
	}
	parsed, err := name.NewRepository(repository)
	if err != nil {
		return nil, fmt.Errorf("the store must be written as HOST/PATH: %w", err)
	}
	options := []remote.Option{remote.WithAuthFromKeychain(authn.DefaultKeychain)}
	return &Remote{repository: parsed, options: options}, nil
}

// Open opens a blob's file, fetching it first if it is kept elsewhere.
func (l Layout) Open(digest v1.Hash) (*os.File, error) {
	file, err := os.Open(l.path(digest))
	if l.Remote == nil || !errors.Is(err, fs.ErrNotExist) {
		return file, err
	}
	layer, err := remote.Layer(l.Remote.repository.Digest(digest.String()), l.Remote.options...)
	if err != nil {
		return nil, err
	}
	if err := l.put(digest, layer.Compressed); err != nil {
		return nil, err
	}
	return os.Open(l.path(digest))
}

// push copies stored blobs to the remote repository, if there is one.
func (l Layout) push(digests ...v1.Hash) error {
	if l.Remote == nil {
		return nil
	}
	var layers []v1.Layer
	for _, digest := range digests {
		info, err := os.Stat(l.path(digest))
		if err != nil {
			return err
		}
		descriptor := v1.Descriptor{MediaType: types.OCIUncompressedLayer, Digest: digest, Size: info.Size()}
		layers = append(layers, plainLayer{storedLayer{layout: l, descriptor: descriptor}})
	}
	tag := "keep-" + digests[len(digests)-1].Hex
	if err := l.Remote.pushUnderTag(tag, layers); err != nil {
		return fmt.Errorf("push to %s: %w", l.Remote.repository, err)
	}
	return nil
}

// pushUnderTag pushes blobs as the layers of a tagged image, since a registry may delete those that nothing refers to.
func (r *Remote) pushUnderTag(tag string, layers []v1.Layer) error {
	base := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON)
	image, err := mutate.AppendLayers(base, layers...)
	if err != nil {
		return err
	}
	return remote.Write(r.repository.Tag(tag), image, r.options...)
}

// plainLayer is a blob taken as an uncompressed layer.
type plainLayer struct{ storedLayer }

func (l plainLayer) DiffID() (v1.Hash, error)             { return l.Digest() }
func (l plainLayer) Uncompressed() (io.ReadCloser, error) { return l.Compressed() }
