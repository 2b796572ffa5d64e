package blobs

import (
	"io"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// Image returns a stored image. Reading a layer to its end checks its digest.
func (l Layout) Image(digest string) (v1.Image, error) {
	manifest, err := l.Manifest(digest)
	if err != nil {
		return nil, err
	}
	return partial.CompressedToImage(storedImage{l, digest, manifest})
}

type storedImage struct {
	layout   Layout
	digest   string
	manifest *v1.Manifest
}

func (i storedImage) MediaType() (types.MediaType, error) { return i.manifest.MediaType, nil }
func (i storedImage) RawManifest() ([]byte, error)        { return i.layout.Get(i.digest) }
func (i storedImage) RawConfigFile() ([]byte, error) {
	return i.layout.Get(i.manifest.Config.Digest.String())
}

func (i storedImage) LayerByDigest(digest v1.Hash) (partial.CompressedLayer, error) {
	for _, layer := range i.manifest.Layers {
		if layer.Digest == digest {
			return storedLayer{i.layout, layer}, nil
		}
	}
	return storedLayer{i.layout, i.manifest.Config}, nil
}

type storedLayer struct {
	layout     Layout
	descriptor v1.Descriptor
}

func (l storedLayer) Digest() (v1.Hash, error)            { return l.descriptor.Digest, nil }
func (l storedLayer) Size() (int64, error)                { return l.descriptor.Size, nil }
func (l storedLayer) MediaType() (types.MediaType, error) { return l.descriptor.MediaType, nil }

func (l storedLayer) Compressed() (io.ReadCloser, error) {
	file, err := l.layout.Open(l.descriptor.Digest)
	if err != nil {
		return nil, err
	}
	return struct {
		io.Reader
		io.Closer
	}{check(file, l.descriptor.Digest), file}, nil
}
