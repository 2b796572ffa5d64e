package registry

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"vet.invalid/vet/registry/internal/signing"
)

// ServedRepository is the path under which Distribution serves what Publish would push.
const ServedRepository = "vet"

// listLife is how long a signed list is served while no approval changes.
const listLife = 10 * time.Minute

// distribution is the part of the OCI distribution API that pulling needs.
type distribution struct {
	registry *Registry

	lock     sync.Mutex
	snapshot *snapshot
}

// snapshot is the approvals at one moment.
type snapshot struct {
	version string
	made    time.Time
	list    v1.Image
	entries map[string][]Entry // by repository, the one signed last first
}

// Distribution serves the approved images, their signatures and the signed list of them, under /v2/.
func (r *Registry) Distribution() http.Handler { return &distribution{registry: r} }

func (d *distribution) current(ctx context.Context) (*snapshot, error) {
	d.lock.Lock()
	defer d.lock.Unlock()
	var decision int64
	r := d.registry
	if err := r.db.QueryRowContext(ctx, "SELECT coalesce(max(decided_seq), 0) FROM entries").Scan(&decision); err != nil {
		return nil, err
	}
	all, _ := r.Keys()
	version := fmt.Sprint(decision, len(all))
	if s := d.snapshot; s != nil && s.version == version && time.Since(s.made) < listLife {
		return s, nil
	}
	list, err := r.approvalList(ctx)
	if err != nil {
		return nil, err
	}
	signer, err := r.keys.Signer()
	if err != nil {
		return nil, err
	}
	s := &snapshot{version: version, made: time.Now(), entries: map[string][]Entry{}}
	for _, listed := range list.Entries {
		if repository := ServedRepository + "/" + RepositoryOf(listed.Name); listed.Signed {
			s.entries[repository] = append(s.entries[repository], listed.entry())
		} else if len(s.entries[repository]) == 0 {
			s.entries[repository] = []Entry{{}} // so that "latest" does not fall back to an older one
		}
	}
	if s.list, err = signing.SignDocument(signer, list); err == nil {
		d.snapshot = s
	}
	return s, err
}

var (
	distributionPath = regexp.MustCompile(`^/v2/(.+)/(manifests|blobs|tags)/([^/]+)$`)
	validTag         = regexp.MustCompile(`^\w[\w.-]*$`)
)

func tagsOf(entries []Entry) map[string]string {
	tags := map[string]string{}
	for i, e := range slices.Backward(entries) {
		if tag := strings.Replace(e.Image, ":", "-", 1); e.Signed {
			tags[tag+".image"], tags[tag+".sig"], tags[tag+".att"] = e.Image, e.signature, e.attestations
			if validTag.MatchString(e.Version) && e.Version != "latest" && !strings.HasPrefix(e.Version, "sha256-") {
				tags[e.Version] = e.Image
			}
			if i == 0 {
				tags["latest"] = e.Image
			}
		}
	}
	return tags
}

func (d *distribution) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Docker-Distribution-Api-Version", "registry/2.0")
	w.Header().Set("Content-Type", "application/json")
	parts := distributionPath.FindStringSubmatch(r.URL.Path)
	if r.URL.Path == "/v2/" {
		_, _ = io.WriteString(w, "{}")
		return
	} else if parts == nil {
		distributionError(w, http.StatusNotFound, "UNSUPPORTED")
		return
	}
	s, err := d.current(r.Context())
	found, repository, kind, reference := false, parts[1], parts[2], parts[3]
	switch {
	case err != nil:
	case repository == ServedRepository+"/"+listRepository:
		found, err = serveFromMemory(w, r, s.list, kind, reference)
	case kind == "tags":
		tags := slices.Sorted(maps.Keys(tagsOf(s.entries[repository])))
		if found = len(tags) > 0; found {
			_ = json.NewEncoder(w).Encode(map[string]any{"name": repository, "tags": tags})
		}
	default:
		found, err = d.serveStored(w, r, tagsOf(s.entries[repository]), kind, reference)
	}
	if err != nil {
		distributionError(w, http.StatusInternalServerError, "UNKNOWN")
	} else if !found {
		distributionError(w, http.StatusNotFound, map[string]string{"manifests": "MANIFEST_UNKNOWN", "blobs": "BLOB_UNKNOWN", "tags": "NAME_UNKNOWN"}[kind])
	}
}

func distributionError(w http.ResponseWriter, status int, code string) {
	w.WriteHeader(status)
	fmt.Fprintf(w, `{"errors":[{"code":%q,"message":"only approved images are served"}]}`, code)
}

// serveStored serves only what one of some tags leads to: the store holds rejected images too.
func (d *distribution) serveStored(w http.ResponseWriter, r *http.Request, tags map[string]string, kind, reference string) (found bool, err error) {
	store := d.registry.blobs
	for tag, digest := range tags {
		if kind == "manifests" && reference != tag && reference != digest {
			continue
		}
		manifest, err := store.Manifest(digest)
		if err != nil {
			return false, err
		}
		wanted, mediaType := reference, "application/octet-stream"
		if kind == "manifests" {
			wanted, mediaType = digest, cmp.Or(string(manifest.MediaType), string(types.OCIManifestSchema1))
		} else if !slices.ContainsFunc(append(manifest.Layers, manifest.Config), func(blob v1.Descriptor) bool { return blob.Digest.String() == reference }) {
			continue
		}
		hash, _ := v1.NewHash(wanted) // it is one of the store's own
		file, err := store.Open(hash)
		if err != nil {
			return false, err
		}
		serveContent(w, r, wanted, mediaType, file)
		return true, file.Close()
	}
	return false, nil
}

func serveFromMemory(w http.ResponseWriter, r *http.Request, image v1.Image, kind, reference string) (found bool, err error) {
	digest, _ := image.Digest() // it is all in memory
	mediaType, _ := image.MediaType()
	content, err := image.RawManifest()
	if kind == "manifests" && (reference == "latest" || reference == digest.String()) {
		serveContent(w, r, digest.String(), string(mediaType), bytes.NewReader(content))
		return true, err
	}
	layers, _ := image.Layers()
	config, _ := partial.ConfigLayer(image)
	for _, layer := range append(layers, config) {
		if digest, _ := layer.Digest(); kind == "blobs" && digest.String() == reference {
			stream, _ := layer.Compressed()
			content, err = io.ReadAll(stream)
			serveContent(w, r, reference, "application/octet-stream", bytes.NewReader(content))
			return true, err
		}
	}
	return false, nil
}

func serveContent(w http.ResponseWriter, r *http.Request, digest, mediaType string, content io.ReadSeeker) {
	w.Header().Set("Docker-Content-Digest", digest)
	w.Header().Set("Content-Type", mediaType)
	http.ServeContent(w, r, "", time.Time{}, content)
}
