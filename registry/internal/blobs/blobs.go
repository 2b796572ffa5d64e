// Package blobs is an OCI image layout whose files appear whole or not at all,
// and are hashed whenever they are read.
package blobs

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"hash"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"vet.invalid/vet/internal/files/atomicfile"
	"vet.invalid/vet/internal/files/workdir"
)

// Layout is a folder in the OCI image layout.
type Layout struct {
	Dir string
	// Staging returns a folder on the same file system, for files being written.
	Staging func() (string, error)
	Remote  *Remote
}

// InHome returns the layout of a state folder, and what releases it. With a repository, the blobs are kept there too.
func InHome(home, repository string) (l Layout, release func(), err error) {
	var staging atomic.Pointer[workdir.Dir]
	l = Layout{Dir: filepath.Join(home, "oci"), Staging: sync.OnceValues(func() (string, error) {
		dir, err := workdir.New(filepath.Join(home, "tmp"))
		if err != nil {
			return "", err
		}
		staging.Store(dir)
		return dir.Path, nil
	})}
	l.Remote, err = NewRemote(repository)
	return l, func() {
		if dir := staging.Load(); dir != nil {
			dir.Close()
		}
	}, err
}

func (l Layout) path(digest v1.Hash) string {
	return filepath.Join(l.Dir, "blobs", digest.Algorithm, digest.Hex)
}

// checked fails at the end of its stream unless that had the digest.
type checked struct {
	io.Reader
	want v1.Hash
	hash hash.Hash
}

func check(stream io.Reader, want v1.Hash) io.Reader { return &checked{stream, want, sha256.New()} }

func (c *checked) Read(data []byte) (int, error) {
	n, err := c.Reader.Read(data)
	c.hash.Write(data[:n])
	if err == io.EOF && fmt.Sprintf("%x", c.hash.Sum(nil)) != c.want.Hex {
		return n, fmt.Errorf("the blob %s has been changed: it now hashes to sha256:%x", c.want, c.hash.Sum(nil))
	}
	return n, err
}

// Copy writes a blob to out, and fails if it is not what its digest says.
func (l Layout) Copy(out io.Writer, digest v1.Hash) error {
	file, err := l.Open(digest)
	if err != nil {
		return fmt.Errorf("the blob %s is missing: %w", digest, err)
	}
	defer file.Close()
	_, err = io.CopyBuffer(struct{ io.Writer }{out}, check(file, digest), make([]byte, 1<<20))
	return err
}

// Get returns a small blob.
func (l Layout) Get(digest string) ([]byte, error) {
	parsed, err := v1.NewHash(digest)
	if err != nil {
		return nil, err
	}
	var data bytes.Buffer
	err = l.Copy(&data, parsed)
	return data.Bytes(), err
}

// Put stores a small blob and returns its digest.
func (l Layout) Put(data []byte) (string, error) {
	return l.PutFrom(bytes.NewReader(data))
}

// PutFrom stores a blob of any size, and returns its digest. with are stored blobs that go with it.
func (l Layout) PutFrom(content io.ReadSeeker, with ...v1.Hash) (string, error) {
	digest, _, err := v1.SHA256(content)
	if err == nil {
		err = l.put(digest, func() (io.ReadCloser, error) {
			_, err := content.Seek(0, io.SeekStart)
			return io.NopCloser(content), err
		})
	}
	if err != nil {
		return "", err
	}
	return digest.String(), l.share(append(with, digest)...)
}

// put leaves a sound blob alone, and replaces a damaged one.
func (l Layout) put(digest v1.Hash, open func() (io.ReadCloser, error)) error {
	if (Layout{Dir: l.Dir}).Copy(io.Discard, digest) == nil {
		return nil
	}
	content, err := open()
	if err != nil {
		return err
	}
	defer content.Close()
	return l.write(l.path(digest), check(content, digest))
}

func (l Layout) write(path string, content io.Reader) error {
	staging, err := l.Staging()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return atomicfile.Write(path, staging, content)
}

// PutImage stores an image's blobs, the manifest last, and returns its digest.
func (l Layout) PutImage(image v1.Image) (string, error) {
	layers, err := image.Layers()
	if err != nil {
		return "", err
	}
	config, err := partial.ConfigLayer(image)
	if err != nil {
		return "", err
	}
	var parts []v1.Hash
	for _, layer := range append(layers, config) {
		digest, err := layer.Digest()
		if err == nil {
			parts, err = append(parts, digest), l.put(digest, layer.Compressed)
		}
		if err != nil {
			return "", err
		}
	}
	manifest, err := image.RawManifest()
	if err != nil {
		return "", err
	}
	return l.PutFrom(bytes.NewReader(manifest), parts...)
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
func (l Layout) Files(digest string) (paths []string, err error) {
	manifest, err := l.Manifest(digest)
	if err != nil {
		return nil, err
	}
	for _, blob := range append(manifest.Layers, manifest.Config) {
		paths = append(paths, l.path(blob.Digest))
	}
	return paths, nil
}

// Remove deletes this machine's copy of a blob, and returns how large it was.
func (l Layout) Remove(digest v1.Hash, onlyMeasure bool) (int64, error) {
	info, err := os.Stat(l.path(digest))
	if err != nil {
		return 0, nil //nolint:nilerr // it is gone already
	} else if onlyMeasure {
		return info.Size(), nil
	}
	return info.Size(), os.Remove(l.path(digest))
}

// Tag gives a manifest a name in the layout's index.
type Tag struct{ Name, Digest string }

// WriteIndex lists manifests for other OCI tools. vet itself goes by its database.
func (l Layout) WriteIndex(tags []Tag) error {
	index := v1.IndexManifest{SchemaVersion: 2, MediaType: types.OCIImageIndex, Manifests: []v1.Descriptor{}}
	for _, tag := range tags {
		digest, err := v1.NewHash(tag.Digest)
		if err != nil {
			return err
		}
		if info, err := os.Stat(l.path(digest)); err == nil {
			index.Manifests = append(index.Manifests, v1.Descriptor{
				MediaType: types.OCIManifestSchema1, Digest: digest, Size: info.Size(),
				Annotations: map[string]string{"org.opencontainers.image.ref.name": tag.Name},
			})
		}
	}
	data, err := json.Marshal(index)
	if err != nil {
		return err
	}
	if err := l.write(filepath.Join(l.Dir, "oci-layout"), strings.NewReader(`{"imageLayoutVersion":"1.0.0"}`)); err != nil {
		return err
	}
	return l.write(filepath.Join(l.Dir, "index.json"), bytes.NewReader(data))
}
