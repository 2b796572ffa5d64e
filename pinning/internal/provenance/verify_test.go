package provenance

import (
	"fmt"
	"testing"

	"github.com/sigstore/sigstore-go/pkg/fulcio/certificate"
	"github.com/sigstore/sigstore-go/pkg/testing/data"

	"vet.invalid/vet/reports"
)

func TestARealReleaseUnderSigstoresOwnRoot(t *testing.T) {
	signed, err := data.Bundle(t, "sigstore.js@2.0.0-provenance.sigstore.json").MarshalJSON()
	if err != nil {
		t.Fatal(err)
	}
	public, err := data.TrustedRoot(t, "public-good.json").MarshalJSON()
	if err != nil {
		t.Fatal(err)
	}
	serve(t, pages{
		"/npm/sigstore": `{"versions": {"2.0.0": {"dist": {"attestations": {}}}}}`,
		"/npm/-/npm/v1/attestations/sigstore@2.0.0": fmt.Sprintf(
			`{"attestations": [{"predicateType": "https://slsa.dev/provenance/v1", "bundle": %s}]}`, signed),
	})
	archive := reports.Package{Ecosystem: reports.Npm, Name: "sigstore", Version: "2.0.0"}
	archive.Hash = "sha512-RtTi90xIdzFmQAAKb9+Ki1nx4IR2Z5c+mFn3dN0xuPHgk3gTt3f7ZqKsZ9UFQP40ZAlm7un8LMyjhwgrTIXNPA=="
	found := Check(t.Context(), archive, trusting(public))
	if found.Repository != "https://github.com/sigstore/sigstore-js" || found.Workflow != workflow {
		t.Errorf("got %+v", found)
	}
}

func TestHowEachKindOfCertificateNamesItsPublisher(t *testing.T) {
	const gitlab = "https://gitlab.com/acme/notes"
	for _, c := range []struct{ name, repository, config, want string }{
		{"", gitlab, gitlab + "//.gitlab-ci.yml@refs/tags/v1", "workflow .gitlab-ci.yml, account "},
		{"", repository, repository + "/ci.yml@5d1f0c7b", "workflow ci.yml, account "},
		{"", repository, repository + "-ci/ci.yml@refs/heads/a", "workflow " + repository + "-ci/ci.yml, account "},
		{"https://ci.test/job/1", repository, "https://ci.test/run/9", "workflow https://ci.test/job/1, account "},
		{"builder@acme.test", "", "", "workflow , account builder@acme.test"},
		{repository + "/ci.yml@refs/tags/v1", "", "", "workflow , account " + repository + "/ci.yml"},
	} {
		signer := certificate.Summary{SubjectAlternativeName: c.name}
		signer.SourceRepositoryURI = c.repository
		signer.BuildConfigURI = c.config
		found := publisherIn(signer)
		if got := fmt.Sprintf("workflow %s, account %s", found.Workflow, found.Account); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}
