package distribution

import (
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"vet.invalid/vet/registry/internal/decisions"
	"vet.invalid/vet/registry/internal/signing"
	"vet.invalid/vet/registry/internal/store"
	"vet.invalid/vet/registry/internal/storetest"
	"vet.invalid/vet/reports"
)

type fixture struct {
	Publisher
	t *testing.T
}

func newFixture(t *testing.T) fixture {
	s := storetest.Open(t)
	auditLog, folder := storetest.OpenLog(t, s)
	authority := decisions.New(s, auditLog, folder, func(string) {})
	return fixture{Publisher: Publisher{Store: s, Authority: authority, Keys: folder}, t: t}
}

func (f fixture) submit(version string, verdict reports.Verdict) store.Entry {
	image, report := storetest.Server("notes", version)
	submission := decisions.Submission{Report: report, Image: image, Recipe: []byte("{}")}
	judge := func(r *reports.Report) { r.Verdict = verdict }
	storetest.Must(f.Authority.Submit(f.t.Context(), "ann", submission, judge))
	return storetest.Must(f.Store.Find(f.t.Context(), "notes"))
}

// mirror returns a new machine's mirror of a repository, which trusts the fixture's key.
func (f fixture) mirror(repository string) *Mirror {
	trusted := []string{storetest.Must(f.Keys.Ring()).Present().Public}
	return storetest.Must(OpenMirror(f.t.TempDir(), repository, trusted, time.Hour))
}

// serve returns the name of a repository on a local server.
func serve(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.Listener.Addr().String() + "/" + ServedRepository
}

func TestAServedRevocationReachesARunningServer(t *testing.T) {
	ctx := t.Context()
	f := newFixture(t)
	f.submit("1.0", reports.Pass)
	latest := f.submit("2.0", reports.Pass)
	mirror := f.mirror(serve(t, f.Handler()))
	admission := storetest.Must(mirror.Admit(ctx, "notes"))
	storetest.Equal(t, admission.Version, "2.0")
	storetest.OK(t, admission.StillHolds(ctx))

	storetest.OK(t, f.Authority.Revoke(ctx, "ann", latest, "it leaks"))
	mirror.refreshed = time.Time{}
	storetest.Refused(t, admission.StillHolds(ctx), "it was revoked")
	_, err := mirror.Admit(ctx, "notes")
	storetest.Refused(t, err, "it was revoked")
	storetest.Equal(t, storetest.Must(mirror.Admit(ctx, "notes@1.0")).Version, "1.0")
}

func TestPublishingARevocationEmptiesTheSignatures(t *testing.T) {
	ctx := t.Context()
	f := newFixture(t)
	e := f.submit("1.0", reports.Pass)
	repository := serve(t, registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	storetest.Equal(t, storetest.Must(f.Publish(ctx, repository)), "1")
	mirror := f.mirror(repository)
	storetest.Must(mirror.Admit(ctx, "notes"))

	storetest.OK(t, f.Authority.Revoke(ctx, "ann", e, "it leaks"))
	storetest.Equal(t, storetest.Must(f.Publish(ctx, repository)), "0")
	storetest.Equal(t, storetest.Must(f.mirror(repository).Approved(ctx)), "[]")
	_, signature, _ := store.Tags(e)
	image := storetest.Must(remote.Image(serverRepository(mirror.base, e.Name).Tag(signature.Name)))
	storetest.Equal(t, len(storetest.Must(image.Layers())), "0")
}

func TestOnlyWhatAnApprovalLeadsToIsServed(t *testing.T) {
	f := newFixture(t)
	approved := f.submit("1.0", reports.Pass)
	rejected := f.submit("2.0", reports.Reject)
	layerOf := func(e store.Entry) string {
		return storetest.Must(f.Store.Blobs.Manifest(e.Image)).Layers[0].Digest.String()
	}
	const notes = "/v2/vet/servers/notes/"
	handler := f.Handler()
	for path, wantCode := range map[string]string{
		"/v2/":                                           "",
		notes + "manifests/latest":                       "",
		notes + "manifests/" + approved.Image:            "",
		notes + "blobs/" + layerOf(approved):             "",
		notes + "tags/list":                              "",
		notes + "manifests/2.0":                          "MANIFEST_UNKNOWN",
		notes + "manifests/" + rejected.Image:            "MANIFEST_UNKNOWN",
		notes + "blobs/" + layerOf(rejected):             "BLOB_UNKNOWN",
		notes + "blobs/" + store.RefsOf(approved).Report: "BLOB_UNKNOWN",
		"/v2/vet/servers/wiki/tags/list":                 "NAME_UNKNOWN",
		"/v2/vet/approvals/manifests/old":                "MANIFEST_UNKNOWN",
		"/v2/_catalog":                                   "UNSUPPORTED",
	} {
		response := httptest.NewRecorder()
		handler.ServeHTTP(response, httptest.NewRequest(http.MethodGet, path, nil))
		if wantCode == "" {
			storetest.Equal(t, []any{path, response.Code}, "["+path+" 200]")
			continue
		}
		want := `{"errors":[{"code":"` + wantCode + `","message":"only approved images are served"}]}`
		if response.Code != http.StatusNotFound || response.Body.String() != want {
			t.Errorf("%s: got %d %s", path, response.Code, response.Body)
		}
	}
}

func TestAVersionCannotTakeATagOfVetsOwn(t *testing.T) {
	tags := tagsOf([]store.Entry{
		{Version: "3.0", Image: "sha256:e"},
		{Version: "latest", Image: "sha256:d", Signed: true},
		{Version: "sha256-a.image", Image: "sha256:c", Signed: true},
		{Version: "1.0", Image: "sha256:b", Signed: true},
		{Version: "1.0", Image: "sha256:a", Signed: true},
	})
	for tag, want := range map[string]string{"latest": "", "3.0": "", "1.0": "sha256:b", "sha256-a.image": "sha256:a"} {
		storetest.Equal(t, tags[tag], want)
	}
}

func TestAMirrorAdoptsOnlyATrustedListThatIsNotOlder(t *testing.T) {
	f := newFixture(t)
	now := time.Now()
	signedBy := func(f fixture, schema string, seq int64, issued time.Time) []byte {
		image := storetest.Must(f.sign(approvalList{Schema: schema, Seq: seq, Issued: issued}))
		return storetest.Must(signing.ReadDocument(image, nil))
	}
	mirror := f.mirror("registry.test/vet")
	storetest.OK(t, mirror.adopt(signedBy(f, listSchema, 5, now)))
	storetest.Fails(t, mirror.adopt(signedBy(f, listSchema, 4, now.Add(time.Hour))), "rolled back")
	storetest.Fails(t, mirror.adopt(signedBy(f, listSchema, 5, now.Add(-time.Hour))), "rolled back")
	storetest.Fails(t, mirror.adopt(signedBy(f, "vet.other/v1", 6, now)), "not signed by a trusted key")
	storetest.Fails(t, mirror.adopt(signedBy(newFixture(t), listSchema, 6, now)), "not signed by a trusted key")
	storetest.Equal(t, mirror.list.Seq, "5")
	storetest.OK(t, mirror.adopt(signedBy(f, listSchema, 6, now.Add(-time.Hour))))
}

func TestAnOldListServesOfflineButNotWhenAccessIsDenied(t *testing.T) {
	check := func(issued time.Time, refreshErr error) error {
		mirror := Mirror{maxAge: time.Hour, list: approvalList{Issued: issued}, refreshErr: refreshErr}
		return mirror.checkListIsUsable()
	}
	answer := func(status int) error { return fmt.Errorf("pull: %w", &transport.Error{StatusCode: status}) }
	offline := errors.New("there is no route")
	fresh := time.Now()
	stale := fresh.Add(-2 * time.Hour)
	storetest.OK(t, check(fresh, offline))
	storetest.OK(t, check(fresh, answer(http.StatusBadGateway)))
	storetest.Refused(t, check(fresh, answer(http.StatusUnauthorized)), "does not let this machine read")
	storetest.Refused(t, check(fresh, answer(http.StatusForbidden)), "does not let this machine read")
	storetest.Refused(t, check(stale, nil), "and it has not been published since")
	storetest.Refused(t, check(stale, offline), "and there is no route")
	storetest.Refused(t, check(time.Time{}, offline), "there is no list of approvals")
}
