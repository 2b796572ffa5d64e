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

func (l Layout) indexPath() string { return filepath.Join(l.Dir, "index.json") }

// Tags returns what the index lists.
func (l Layout) Tags() ([]Tag, error) {
	file, err := os.Open(l.indexPath())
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
func (l Layout) WriteIndex(tags []Tag) error { return Index{Layout: l}.Write(tags, "") }

// Index writes a layout's index. The caller holds LockIndex.
type Index struct{ Layout Layout }

// Write lists exactly these tags. mark is the caller's note of how up to date they are, for SpareMark to give back.
func (x Index) Write(tags []Tag, mark string) error {
	manifests, err := x.describe(tags)
	if err != nil {
		return err
	}
	data, err := json.Marshal(v1.IndexManifest{
		SchemaVersion: 2,
		MediaType:     types.OCIImageIndex,
		Manifests:     manifests,
		Annotations:   map[string]string{markAnnotation: mark},
	})
	if err != nil {
		return err
	}
	version := strings.NewReader(`{"imageLayoutVersion":"1.0.0"}`)
	if err := x.Layout.write(filepath.Join(x.Layout.Dir, "oci-layout"), version); err != nil {
		return err
	}
	return x.replace(func() error { return x.Layout.write(x.Layout.indexPath(), bytes.NewReader(data)) })
}

// describe returns the index's entries for some tags. It leaves out those whose manifests are not on this machine.
func (x Index) describe(tags []Tag) ([]v1.Descriptor, error) {
	manifests := []v1.Descriptor{}
	for _, tag := range tags {
		digest, err := v1.NewHash(tag.Digest)
		if err != nil {
			return nil, err
		}
		info, err := os.Stat(x.Layout.path(digest))
		if err != nil {
			continue
		}
		manifests = append(manifests, v1.Descriptor{
			MediaType:   types.OCIManifestSchema1,
			Digest:      digest,
			Size:        info.Size(),
			Annotations: map[string]string{tagAnnotation: tag.Name},
		})
	}
	return manifests, nil
}
