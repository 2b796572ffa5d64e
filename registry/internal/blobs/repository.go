package blobs

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// repository is a place in an OCI registry. It signs in with Docker's credentials.
type repository struct {
	name.Repository
	options []remote.Option
}

func newRepository(address string) (place, error) {
	const form = "the store must be written as HOST/PATH or s3://BUCKET/PREFIX"
	if strings.Contains(address, "://") { // which the library would take for a host
		return nil, errors.New(form)
	}
	parsed, err := name.NewRepository(address)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", form, err)
	}
	options := []remote.Option{remote.WithAuthFromKeychain(authn.DefaultKeychain)}
	return &repository{Repository: parsed, options: options}, nil
}

func (r *repository) fetch(digest v1.Hash) (io.ReadCloser, error) {
	layer, err := remote.Layer(r.Digest(digest.String()), r.options...)
	if err != nil {
		return nil, err
	}
	return layer.Compressed()
}

// push sends blobs as the layers of a tagged image, since a registry may delete those that nothing refers to.
func (r *repository) push(from Layout, digests []v1.Hash) error {
	var layers []v1.Layer
	for _, digest := range digests {
		info, err := os.Stat(from.path(digest))
		if err != nil {
			return err
		}
		descriptor := v1.Descriptor{MediaType: types.OCIUncompressedLayer, Digest: digest, Size: info.Size()}
		layers = append(layers, plainLayer{storedLayer{layout: from, descriptor: descriptor}})
	}
	base := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON)
	image, err := mutate.AppendLayers(base, layers...)
	if err != nil {
		return err
	}
	return remote.Write(r.Tag("keep-"+digests[len(digests)-1].Hex), image, r.options...)
}

// plainLayer is a blob taken as an uncompressed layer.
type plainLayer struct{ storedLayer }

func (l plainLayer) DiffID() (v1.Hash, error)             { return l.Digest() }
func (l plainLayer) Uncompressed() (io.ReadCloser, error) { return l.Compressed() }
