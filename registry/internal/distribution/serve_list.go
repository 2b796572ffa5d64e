package distribution

import (
	"bytes"
	"context"
	"io"
	"net/http"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"vet.invalid/vet/registry/internal/blobs"
)

// servedList is the image of a signed list, which is not among the stored blobs.
type servedList struct {
	manifest     string // its digest
	manifestType types.MediaType
	parts        map[string][]byte // by digest, the manifest included
}

func newServedList(image v1.Image) (servedList, error) {
	manifest, err := image.RawManifest()
	if err != nil {
		return servedList{}, err
	}
	list := servedList{manifest: blobs.Digest(manifest), parts: map[string][]byte{}}
	list.parts[list.manifest] = manifest
	if list.manifestType, err = image.MediaType(); err != nil {
		return servedList{}, err
	}
	layers, err := blobs.PartsOf(image)
	if err != nil {
		return servedList{}, err
	}
	for _, layer := range layers {
		content, err := readLayer(layer)
		if err != nil {
			return servedList{}, err
		}
		list.parts[blobs.Digest(content)] = content
	}
	return list, nil
}

func readLayer(layer v1.Layer) ([]byte, error) {
	stream, err := layer.Compressed()
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	return io.ReadAll(stream)
}

// serveList serves this replica's list as "latest", and by their digests, the parts of any replica's recent lists.
func (h *handler) serveList(w http.ResponseWriter, r *http.Request, list servedList, wanted pull) error {
	digest := wanted.reference
	mediaType := blobMediaType
	if wanted.kind == "manifests" {
		mediaType = string(list.manifestType)
		if digest == "latest" {
			digest = list.manifest
		}
	}
	content, err := h.listPart(r.Context(), list, digest)
	if err != nil {
		return err
	}
	serveContent(w, r, digest, mediaType, bytes.NewReader(content))
	return nil
}

func (h *handler) listPart(ctx context.Context, own servedList, digest string) ([]byte, error) {
	if content, isOwn := own.parts[digest]; isOwn {
		return content, nil
	}
	content, found, err := h.publisher.Store.ListPart(ctx, digest)
	if err != nil {
		return nil, err
	}
	if !found {
		return nil, errNotServed
	}
	return content, nil
}
