package provenance

import (
	"crypto"
	"crypto/ed25519"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sigstore/sigstore/pkg/signature"
	"github.com/theupdateframework/go-tuf/v2/metadata"

	"vet.invalid/vet/internal/sigstoretest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// tufFiles returns the files of a TUF repository that holds one trusted root, with one key for every role.
func tufFiles(t *testing.T, trustedRoot []byte) map[string][]byte {
	t.Helper()
	public, private, err := ed25519.GenerateKey(nil)
	must(t, err)
	signer, err := signature.LoadSigner(private, crypto.Hash(0))
	must(t, err)
	key, err := metadata.KeyFromPublicKey(public)
	must(t, err)
	expires := time.Now().Add(time.Hour)
	anchor := metadata.Root(expires)
	for _, role := range []string{metadata.ROOT, metadata.TARGETS, metadata.SNAPSHOT, metadata.TIMESTAMP} {
		must(t, anchor.Signed.AddKey(key, role))
	}
	targets := metadata.Targets(expires)
	target, err := metadata.TargetFile().FromBytes("trusted_root.json", trustedRoot, "sha256")
	must(t, err)
	targets.Signed.Targets["trusted_root.json"] = target
	files := map[string][]byte{target.Hashes["sha256"].String() + ".trusted_root.json": trustedRoot}
	for name, document := range map[string]interface {
		Sign(signature.Signer) (*metadata.Signature, error)
		ToBytes(pretty bool) ([]byte, error)
	}{
		"1.root.json":     anchor,
		"1.targets.json":  targets,
		"1.snapshot.json": metadata.Snapshot(expires),
		"timestamp.json":  metadata.Timestamp(expires),
	} {
		_, err := document.Sign(signer)
		must(t, err)
		files[name], err = document.ToBytes(false)
		must(t, err)
	}
	return files
}

// tufRepository counts its requests, and can be taken down.
type tufRepository struct {
	files  map[string][]byte
	asked  atomic.Int32
	isDown atomic.Bool
}

func (r *tufRepository) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	r.asked.Add(1)
	content, found := r.files[path.Base(request.URL.Path)]
	switch {
	case r.isDown.Load():
		w.WriteHeader(http.StatusBadGateway)
	case !found:
		w.WriteHeader(http.StatusNotFound)
	default:
		_, _ = w.Write(content)
	}
}

func newTUFRepository(t *testing.T) (*tufRepository, Trust) {
	t.Helper()
	served := &tufRepository{files: tufFiles(t, sigstoretest.New(t).TrustedRoot())}
	server := httptest.NewServer(served)
	t.Cleanup(server.Close)
	return served, Trust{Cache: t.TempDir(), repository: server.URL, anchor: served.files["1.root.json"]}
}

func TestTheFetchedRootOutlastsAnOutage(t *testing.T) {
	const day = 24 * time.Hour
	served, trust := newTUFRepository(t)
	for _, step := range []struct {
		name                string
		passes              time.Duration
		isDown, asks, works bool
	}{
		{name: "at first", asks: true, works: true},
		{name: "the same day", passes: time.Hour, works: true},
		{name: "in an outage", passes: 2 * day, isDown: true, asks: true, works: true},
		{name: "a minute later", passes: time.Minute, isDown: true, works: true},
		{name: "after a month of it", passes: 30 * day, isDown: true, asks: true},
		{name: "once it is over", passes: time.Hour, asks: true, works: true},
	} {
		for _, name := range []string{"trusted_root.json", "failed"} {
			file := filepath.Join(trust.Cache, name)
			if info, err := os.Stat(file); err == nil {
				must(t, os.Chtimes(file, time.Time{}, info.ModTime().Add(-step.passes)))
			}
		}
		served.isDown.Store(step.isDown)
		_, err := trust.load(t.Context())
		if asked := served.asked.Swap(0) > 0; asked != step.asks || (err == nil) != step.works {
			t.Errorf("%s: it asked: %t; error: %v", step.name, asked, err)
		}
	}
}

func TestARootThatOtherKeysSignedIsRefused(t *testing.T) {
	_, trust := newTUFRepository(t)
	trust.anchor = tufFiles(t, nil)["1.root.json"]
	if _, err := trust.load(t.Context()); err == nil || !strings.Contains(err.Error(), "not enough signatures") {
		t.Errorf("got %v", err)
	}
}
