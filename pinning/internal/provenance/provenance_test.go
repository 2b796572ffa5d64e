package provenance

import (
	"bytes"
	"context"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"vet.invalid/vet/internal/sigstoretest"
	"vet.invalid/vet/pinning/internal/pintest"
	"vet.invalid/vet/reports"
)

const (
	repository = "https://github.com/acme/notes"
	workflow   = ".github/workflows/release.yml"
	token      = "token-4f1b9c"

	npmMetadata     = "/npm/@acme/notes"
	npmAttestations = "/npm/-/npm/v1/attestations/@acme/notes@1.0.0"
	listsSome       = `{"versions": {"1.0.0": {"dist": {"attestations": {"url": "http://elsewhere.invalid/"}}}}}`
)

type pages = map[string]string

// serve makes a registry that wants a token the host's, for npm and pip. It returns the registry's host.
func serve(t *testing.T, served pages) string {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		page, found := served[r.URL.Path]
		_, password, _ := r.BasicAuth()
		switch {
		case password != token:
			w.WriteHeader(http.StatusUnauthorized)
		case !found:
			w.WriteHeader(http.StatusNotFound)
		case page == "hang":
			<-r.Context().Done()
		default:
			if strings.HasPrefix(page, "{") {
				w.Header().Set("Content-Type", "application/json")
			}
			fmt.Fprint(w, page)
		}
	}))
	t.Cleanup(server.Close)
	pintest.CleanHost(t, nil)
	host := server.Listener.Addr().String()
	t.Setenv("npm_config_registry", "http://ci:"+token+"@"+host+"/npm/")
	t.Setenv("PIP_INDEX_URL", "http://ci:"+token+"@"+host+"/pypi/simple")
	return host
}

func trusting(root []byte) Trust { return Trust{Given: func() ([]byte, error) { return root, nil }} }

func npmRelease() (reports.Package, sigstoretest.Statement) {
	sum := sha512.Sum512([]byte("tarball"))
	archive := reports.Package{Ecosystem: reports.Npm, Name: "@acme/notes", Version: "1.0.0"}
	archive.Hash = "sha512-" + base64.StdEncoding.EncodeToString(sum[:])
	return archive, sigstoretest.Statement{
		Repository:    repository,
		Workflow:      workflow,
		Subject:       "pkg:npm/%40acme/notes@1.0.0",
		Digest:        map[string]string{"sha512": fmt.Sprintf("%x", sum)},
		PredicateType: sigstoretest.SLSA,
	}
}

// expect requires that "STATUS: DETAIL" starts with want, and that a publisher is named only if it was verified.
func expect(t *testing.T, found *reports.Provenance, want string) {
	t.Helper()
	if got := fmt.Sprintf("%s: %s", found.Status, found.Detail); !strings.HasPrefix(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if found.Is(reports.ProvenanceVerified) != (found.Repository == repository) {
		t.Errorf("it is %s, and names the repository %q", found.Status, found.Repository)
	}
}

func TestThePublisherComesFromTheCertificate(t *testing.T) {
	sigstore := sigstoretest.New(t)
	archive, statement := npmRelease()
	host := serve(t, pages{npmMetadata: listsSome, npmAttestations: string(sigstore.ForNpm(statement))})
	want := reports.Provenance{
		Status:       reports.ProvenanceVerified,
		Registry:     host,
		Repository:   repository,
		RepositoryID: "7",
		Workflow:     workflow,
		Commit:       sigstoretest.Commit,
		Ref:          "refs/tags/release@1",
		Issuer:       sigstoretest.Issuer,
	}
	if got := Check(t.Context(), archive, trusting(sigstore.TrustedRoot())); *got != want {
		t.Errorf("got  %+v\nwant %+v", *got, want)
	}
}

func TestWhatNpmsAttestationsShow(t *testing.T) {
	sigstore := sigstoretest.New(t)
	archive, honest := npmRelease()
	otherBytes := honest
	otherBytes.Digest = map[string]string{"sha512": strings.Repeat("ab", 64)}
	otherName := honest
	otherName.Subject = "pkg:npm/notes@1.0.0"
	otherKind := honest
	otherKind.PredicateType = "https://spdx.dev/Document"
	edited := func(old, now string) []byte {
		return bytes.Replace(sigstore.ForNpm(honest), []byte(old), []byte(now), 1)
	}
	const notSigned = "invalid: failed to verify signature"
	for name, c := range map[string]struct {
		document []byte
		want     string
	}{
		"only a receipt":      {sigstore.ForNpm(), "none"},
		"another archive":     {sigstore.ForNpm(otherBytes), notSigned},
		"a bad one after it":  {sigstore.ForNpm(honest, otherBytes), notSigned},
		"an edited statement": {edited(`"payload":"eyJf`, `"payload":"eyJg`), "invalid"},
		"another package":     {sigstore.ForNpm(otherName), "invalid: the archive was signed under another name"},
		"an SBOM":             {sigstore.ForNpm(otherKind), "invalid: what was signed is not provenance"},
		"another authority":   {sigstore.WithOtherAuthority().ForNpm(honest), "invalid: failed to verify leaf"},
		"a broken bundle":     {edited(`"dsseEnvelope"`, `"other"`), "invalid: its attestation is malformed"},
		"another log":         {sigstoretest.New(t).ForNpm(honest), "unchecked: it is in a transparency log that"},
		"a later format":      {edited("version=0.2", "version=9"), "unchecked"},
		"a page to sign in":   {[]byte("<html>"), "unchecked: read the registry's attestations"},
		"an empty list":       {[]byte(`{"attestations": []}`), "unchecked: the registry lists attestations, but"},
		"a flood":             {make([]byte, 2<<20), "unchecked: its attestations are larger than 1 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			serve(t, pages{npmMetadata: listsSome, npmAttestations: string(c.document)})
			expect(t, Check(t.Context(), archive, trusting(sigstore.TrustedRoot())), c.want)
		})
	}
}

func TestWhatIsMissingIsToldFromWhatCouldNotBeAsked(t *testing.T) {
	archive, _ := npmRelease()
	for want, served := range map[string]pages{
		"none":                 {npmMetadata: `{"versions": {"1.0.0": {"dist": {"attestations": null}}}}`},
		"unchecked: 127.0.0.1": {},
		"unchecked: the registry lists attestations, but answered 404": {npmMetadata: listsSome},
		"unchecked: ask the registry: context deadline exceeded":       {npmMetadata: "hang"},
	} {
		serve(t, served)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		expect(t, Check(ctx, archive, Trust{Given: func() ([]byte, error) {
			t.Error("the trusted root was asked for, with nothing to verify")
			return nil, nil
		}}), want)
		cancel()
	}
}

func TestWhatTheRootAndTheLockMustHave(t *testing.T) {
	sigstore := sigstoretest.New(t)
	archive, statement := npmRelease()
	serve(t, pages{npmMetadata: listsSome, npmAttestations: string(sigstore.ForNpm(statement))})
	good := trusting(sigstore.TrustedRoot())
	absent := Trust{Given: func() ([]byte, error) { return nil, errors.New("no such file") }}
	for _, c := range []struct {
		integrity string
		trust     Trust
		want      string
	}{
		{"sha1-AAAA " + archive.Hash, good, "verified"},
		{"sha1-AAAA", good, "unchecked: its archive was not pinned by exactly one SHA-512"},
		{archive.Hash + " sha512-AAAA", good, "unchecked: its archive was not pinned by exactly one SHA-512"},
		{"", good, "unchecked: the digest of its archive is not known"},
		{archive.Hash, absent, "unchecked: there is no trusted root"},
		{archive.Hash, trusting([]byte("{}")), "unchecked: read the trusted root"},
		{archive.Hash, trusting(sigstore.TrustedRootWithCTLog()), "invalid: failed to verify signed certificate"},
	} {
		locked := archive
		locked.Hash = c.integrity
		expect(t, Check(t.Context(), locked, c.trust), c.want)
	}
}

func TestWhatAPythonIndexShows(t *testing.T) {
	const (
		wheel     = "notes_mcp-1.0-py3-none-any.whl"
		integrity = "/pypi/integrity/notes-mcp/1.0/" + wheel + "/provenance"
	)
	sum := fmt.Sprintf("%x", sha256.Sum256([]byte("wheel")))
	archive := reports.Package{Ecosystem: reports.PyPI, Name: "notes-mcp", Version: "1.0", Hash: "sha256:" + sum}
	sigstore := sigstoretest.New(t)
	signedAs := func(filename, digest string) string {
		return string(sigstore.ForPyPI(sigstoretest.Statement{
			Repository:    repository,
			Workflow:      workflow,
			Subject:       filename,
			Digest:        map[string]string{"sha256": digest},
			PredicateType: sigstoretest.PyPIPublish,
		}))
	}
	link := func(filename, digest, provenance string) string {
		return fmt.Sprintf(`<a href="/%s#sha256=%s" data-provenance=%q></a>`, filename, digest, provenance)
	}
	honest := signedAs(wheel, sum)
	later := strings.ReplaceAll(honest, `"version":1`, `"version":2`)
	other := strings.Repeat("ab", 32)
	listed := link(wheel, sum, "/linked")
	inJSON := fmt.Sprintf(`{"files": [{"filename": %q, "hashes": {"sha256": %q}, "provenance": "/linked"}]}`,
		wheel, sum)
	for name, c := range map[string]struct{ page, path, document, want string }{
		"in HTML":            {listed, "/linked", honest, "verified"},
		"in JSON":            {inJSON, "/linked", honest, "verified"},
		"a link elsewhere":   {link(wheel, sum, "http://elsewhere.invalid/"), integrity, honest, "verified"},
		"another spelling":   {listed, "/linked", signedAs("Notes.MCP-1.0-py3-none-any.whl", sum), "verified"},
		"only its sibling's": {link("n.tar.gz", other, "/linked") + link(wheel, sum, ""), "/linked", honest, "none"},
		"no hashes":          {`<a href="/` + wheel + `"></a>`, "/linked", honest, "none"},
		"not listed":         {link(wheel, other, "/linked"), "/linked", honest, "unchecked: the index lists no file"},
		"a dead link":        {listed, integrity, honest, "unchecked: the registry lists attestations, but"},
		"a later format":     {listed, "/linked", later, "unchecked"},
		"another archive":    {listed, "/linked", signedAs(wheel, other), "invalid: failed to verify signature"},
		"another release":    {listed, "/linked", signedAs("notes_mcp-0.9-py3-none-any.whl", sum), "invalid: the arch"},
		"in another order":   {listed, "/linked", signedAs("notes_mcp-0.1-py3-none-any.whl", sum), "invalid: the arch"},
	} {
		t.Run(name, func(t *testing.T) {
			serve(t, pages{"/pypi/simple/notes-mcp/": c.page, c.path: c.document})
			expect(t, Check(t.Context(), archive, trusting(sigstore.TrustedRoot())), c.want)
		})
	}
}
