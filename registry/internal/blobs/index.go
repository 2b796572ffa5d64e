package blobs

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"vet.invalid/vet/internal/files/workdir"
)

const tagAnnotation = "org.opencontainers.image.ref.name"

// Tag gives a manifest a name in the layout's index.
type Tag struct{ Name, Digest string }

// Tags returns what the index lists.
func (l Layout) Tags() ([]Tag, error) {
	file, err := os.Open(filepath.Join(l.Dir, "index.json"))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	index, err := v1.ParseIndexManifest(file)
	if err != nil {
		return nil, err
	}
	var tags []Tag
	for _, manifest := range index.Manifests {
		tags = append(tags, Tag{Name: manifest.Annotations[tagAnnotation], Digest: manifest.Digest.String()})
	}
	return tags, nil
}

// LockIndex waits for whoever else is making the index, so that an older one cannot replace a newer.
func (l Layout) LockIndex() (unlock func(), err error) {
	folder := filepath.Join(l.Dir, "blobs")
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, err
	}
	return workdir.Lock(folder, true)
}

// WriteIndex lists manifests for other OCI tools. vet itself goes by its database.
func (l Layout) WriteIndex(tags []Tag) error {
	index := v1.IndexManifest{SchemaVersion: 2, MediaType: types.OCIImageIndex, Manifests: []v1.Descriptor{}}
	for _, tag := range tags {
		digest, err := v1.NewHash(tag.Digest)
		if err != nil {
			return err
		}
		info, err := os.Stat(l.path(digest))
		if err != nil {
			continue // the index lists only what is on this machine
		}
		index.Manifests = append(index.Manifests, v1.Descriptor{
			MediaType:   types.OCIManifestSchema1,
			Digest:      digest,
			Size:        info.Size(),
			Annotations: map[string]string{tagAnnotation: tag.Name},
		})
	}
	data, err := json.Marshal(index)
	if err != nil {
		return err
	}
	version := strings.NewReader(`{"imageLayoutVersion":"1.0.0"}`)
	if err := l.write(filepath.Join(l.Dir, "oci-layout"), version); err != nil {
		return err
	}
	return l.write(filepath.Join(l.Dir, "index.json"), bytes.NewReader(data))
}
