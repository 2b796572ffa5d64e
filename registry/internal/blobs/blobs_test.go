package blobs_test

import (
	"io"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/random"

	"vet.invalid/vet/registry/internal/blobs"
	"vet.invalid/vet/registry/internal/storetest"
)

func newLayout(t *testing.T, repository string) blobs.Layout {
	t.Helper()
	stored, release, err := blobs.InHome(t.TempDir(), repository)
	storetest.OK(t, err)
	t.Cleanup(release)
	return stored
}

func overwrite(t *testing.T, path string) {
	t.Helper()
	storetest.OK(t, os.Remove(path))
	storetest.OK(t, os.WriteFile(path, []byte("changed"), 0o600))
}

func TestAChangedBlobIsNoticedAndThenRepaired(t *testing.T) {
	const hex = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad" // the SHA-256 of "abc"
	stored := newLayout(t, "")
	digest := storetest.Must(stored.Put([]byte("abc")))
	storetest.Equal(t, digest, "sha256:"+hex)

	overwrite(t, filepath.Join(stored.Dir, "blobs", "sha256", hex))
	_, err := stored.Get(digest)
	storetest.Fails(t, err, "has been changed")

	storetest.Must(stored.Put([]byte("abc")))
	storetest.Equal(t, string(storetest.Must(stored.Get(digest))), "abc")
}

func TestAChangedLayerFailsWhenItIsRead(t *testing.T) {
	stored := newLayout(t, "")
	digest := storetest.Must(stored.PutImage(storetest.Must(random.Image(64, 1))))
	storetest.OK(t, stored.CheckImage(digest))

	overwrite(t, storetest.Must(stored.Files(digest))[0])
	storetest.Fails(t, stored.CheckImage(digest), "has been changed")
	layers := storetest.Must(storetest.Must(stored.Image(digest)).Layers())
	content := storetest.Must(layers[0].Compressed())
	defer content.Close()
	_, err := io.ReadAll(content)
	storetest.Fails(t, err, "has been changed")
}

func TestRemoveCanOnlyMeasure(t *testing.T) {
	stored := newLayout(t, "")
	digest := storetest.Must(v1.NewHash(storetest.Must(stored.Put([]byte("abc")))))
	remove := func(onlyMeasure bool) int64 { return storetest.Must(stored.Remove(digest, onlyMeasure)) }
	storetest.Equal(t, []int64{remove(true), remove(false), remove(false)}, "[3 3 0]")
}

func TestOtherToolsCanReadTheIndex(t *testing.T) {
	stored := newLayout(t, "")
	digest := storetest.Must(stored.PutImage(storetest.Must(random.Image(64, 1))))
	tags := []blobs.Tag{{Name: "here", Digest: digest}, {Name: "gone", Digest: blobs.Digest(nil)}}
	storetest.OK(t, stored.WriteIndex(tags))

	manifests := storetest.Must(storetest.Must(layout.ImageIndexFromPath(stored.Dir)).IndexManifest()).Manifests
	storetest.Equal(t, len(manifests), "1")
	storetest.Equal(t, manifests[0].Digest, digest)
	storetest.Equal(t, manifests[0].Annotations, "map[org.opencontainers.image.ref.name:here]")
}

func TestTwoMachinesShareARepository(t *testing.T) {
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	repository := server.Listener.Addr().String() + "/store"
	digest := storetest.Must(newLayout(t, repository).PutImage(storetest.Must(random.Image(64, 2))))
	storetest.OK(t, newLayout(t, repository).CheckImage(digest))
	storetest.Fails(t, newLayout(t, "").CheckImage(digest), "is missing")
}

func TestHowTheAddressOfAStoreIsRead(t *testing.T) {
	for address, want := range map[string]string{
		"s3://vet":              "s3://vet",
		"S3://vet/team/blobs/":  "s3://vet/team/blobs",
		"images.test/vet/blobs": "images.test/vet/blobs",
	} {
		storetest.Equal(t, storetest.Must(blobs.NewRemote(address)), want)
	}
	for _, address := range []string{"s3:vet", "s3://", "s3://store.test:9000/vet", "s3://a:b@vet", "s3://a?b=c"} {
		_, err := blobs.NewRemote(address)
		storetest.Fails(t, err, "must be written as s3://BUCKET")
	}
	_, err := blobs.NewRemote("https://store.test/vet")
	storetest.Fails(t, err, "HOST/PATH or s3://")
}
