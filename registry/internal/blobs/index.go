package blobs

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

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
		info, err := os.Stat(l.path(digest))
		if err != nil {
			continue // the index lists only what is on this machine
		}
		index.Manifests = append(index.Manifests, v1.Descriptor{
			MediaType:   types.OCIManifestSchema1,
			Digest:      digest,
			Size:        info.Size(),
			Annotations: map[string]string{"org.opencontainers.image.ref.name": tag.Name},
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
