package blobs

import (
	"bytes"
	"io"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// PartsOf returns the blobs that an image's manifest refers to: its layers, and then its configuration.
func PartsOf(image v1.Image) ([]v1.Layer, error) {
	layers, err := image.Layers()
	if err != nil {
		return nil, err
	}
	config, err := partial.ConfigLayer(image)
	if err != nil {
		return nil, err
	}
	return append(layers, config), nil
}

// PutImage stores an image's blobs, the manifest last, and returns its digest.
func (l Layout) PutImage(image v1.Image) (string, error) {
	parts, err := PartsOf(image)
	if err != nil {
		return "", err
	}
	var digests []v1.Hash
	for _, part := range parts {
		digest, err := part.Digest()
		if err != nil {
			return "", err
		}
		if err := l.put(digest, part.Compressed); err != nil {
			return "", err
		}
		digests = append(digests, digest)
	}
	manifest, err := image.RawManifest()
	if err != nil {
		return "", err
	}
	return l.PutFrom(bytes.NewReader(manifest), digests...)
}

// Manifest reads an image's manifest.
func (l Layout) Manifest(digest string) (*v1.Manifest, error) {
	raw, err := l.Get(digest)
	if err != nil {
		return nil, err
	}
	return v1.ParseManifest(bytes.NewReader(raw))
}

// CheckImage hashes every blob of an image.
func (l Layout) CheckImage(digest string) error {
	manifest, err := l.Manifest(digest)
	if err != nil {
		return err
	}
	for _, blob := range append(manifest.Layers, manifest.Config) {
		if err := l.Copy(io.Discard, blob.Digest); err != nil {
			return err
		}
	}
	return nil
}

// Files returns the paths of an image's layers and configuration.
func (l Layout) Files(digest string) ([]string, error) {
	manifest, err := l.Manifest(digest)
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, blob := range append(manifest.Layers, manifest.Config) {
		paths = append(paths, l.path(blob.Digest))
	}
	return paths, nil
}

// Image returns a stored image. Reading a layer to its end checks its digest.
func (l Layout) Image(digest string) (v1.Image, error) {
	manifest, err := l.Manifest(digest)
	if err != nil {
		return nil, err
	}
	return partial.CompressedToImage(storedImage{layout: l, digest: digest, manifest: manifest})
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
			return storedLayer{layout: i.layout, descriptor: layer}, nil
		}
	}
	return storedLayer{layout: i.layout, descriptor: i.manifest.Config}, nil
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
	}{verifying(file, l.descriptor.Digest), file}, nil
}
