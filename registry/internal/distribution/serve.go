package distribution

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"sync"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// ServedRepository is the path under which a Publisher's handler serves what Publish would push.
const ServedRepository = "vet"

const blobMediaType = "application/octet-stream"

// errNotServed is for whatever no approval leads to, whether or not the store has it.
var errNotServed = errors.New("only approved images are served")

// pullPath matches "/v2/vet/servers/notes/manifests/latest".
var pullPath = regexp.MustCompile(`^/v2/(.+)/(manifests|blobs|tags)/([^/]+)$`)

// pull is what a request asks for.
type pull struct {
	repository string
	kind       string // manifests, blobs or tags
	reference  string // a tag or a digest
}

// unknownCode is the API's error code for when it is not there.
func (p pull) unknownCode() string {
	switch p.kind {
	case "manifests":
		return "MANIFEST_UNKNOWN"
	case "blobs":
		return "BLOB_UNKNOWN"
	}
	return "NAME_UNKNOWN"
}

// handler is the part of the OCI distribution API that pulling needs.
type handler struct {
	publisher Publisher

	lock     sync.Mutex
	snapshot *snapshot
}

// Handler serves the approved images, their signatures and the signed list of them, under /v2/.
func (p Publisher) Handler() http.Handler { return &handler{publisher: p} }

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Docker-Distribution-Api-Version", "registry/2.0")
	w.Header().Set("Content-Type", "application/json")
	if r.URL.Path == "/v2/" {
		_, _ = io.WriteString(w, "{}")
		return
	}
	match := pullPath.FindStringSubmatch(r.URL.Path)
	if match == nil {
		writeError(w, http.StatusNotFound, "UNSUPPORTED")
		return
	}
	wanted := pull{repository: match[1], kind: match[2], reference: match[3]}
	err := h.serve(w, r, wanted)
	switch {
	case errors.Is(err, errNotServed):
		writeError(w, http.StatusNotFound, wanted.unknownCode())
	case err != nil:
		writeError(w, http.StatusInternalServerError, "UNKNOWN")
	}
}

func writeError(w http.ResponseWriter, status int, code string) {
	w.WriteHeader(status)
	fmt.Fprintf(w, `{"errors":[{"code":%q,"message":%q}]}`, code, errNotServed)
}

func (h *handler) serve(w http.ResponseWriter, r *http.Request, wanted pull) error {
	current, err := h.currentSnapshot(r.Context())
	if err != nil {
		return err
	}
	if wanted.repository == ServedRepository+"/"+listRepository {
		return h.serveList(w, r, current.list, wanted)
	}
	// Only what one of these tags leads to is served, since the store holds rejected images too.
	tags := tagsOf(current.entries[wanted.repository])
	switch wanted.kind {
	case "manifests":
		return h.serveManifest(w, r, tags, wanted.reference)
	case "blobs":
		return h.serveBlob(w, r, tags, wanted.reference)
	}
	return serveTags(w, wanted.repository, tags)
}

func serveTags(w http.ResponseWriter, repository string, tags map[string]string) error {
	if len(tags) == 0 {
		return errNotServed
	}
	_ = json.NewEncoder(w).Encode(map[string]any{"name": repository, "tags": slices.Sorted(maps.Keys(tags))})
	return nil
}

func (h *handler) serveManifest(
	w http.ResponseWriter, r *http.Request, tags map[string]string, reference string,
) error {
	for tag, digest := range tags {
		if reference != tag && reference != digest {
			continue
		}
		manifest, err := h.publisher.Store.Blobs.Manifest(digest)
		if err != nil {
			return err
		}
		return h.serveStored(w, r, digest, string(cmp.Or(manifest.MediaType, types.OCIManifestSchema1)))
	}
	return errNotServed
}

func (h *handler) serveBlob(w http.ResponseWriter, r *http.Request, tags map[string]string, wanted string) error {
	isWanted := func(blob v1.Descriptor) bool { return blob.Digest.String() == wanted }
	for _, digest := range tags {
		manifest, err := h.publisher.Store.Blobs.Manifest(digest)
		if err != nil {
			return err
		}
		if isWanted(manifest.Config) || slices.ContainsFunc(manifest.Layers, isWanted) {
			return h.serveStored(w, r, wanted, blobMediaType)
		}
	}
	return errNotServed
}

func (h *handler) serveStored(w http.ResponseWriter, r *http.Request, digest, mediaType string) error {
	hash, err := v1.NewHash(digest)
	if err != nil {
		return err
	}
	file, err := h.publisher.Store.Blobs.Open(hash)
	if err != nil {
		return err
	}
	serveContent(w, r, digest, mediaType, file)
	return file.Close()
}

func serveContent(w http.ResponseWriter, r *http.Request, digest, mediaType string, content io.ReadSeeker) {
	w.Header().Set("Docker-Content-Digest", digest)
	w.Header().Set("Content-Type", mediaType)
	http.ServeContent(w, r, "", time.Time{}, content)
}
