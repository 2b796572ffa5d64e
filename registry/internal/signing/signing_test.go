package signing

import (
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/sigstore/sigstore/pkg/signature"

	"vet.invalid/vet/registry/internal/blobs"
	"vet.invalid/vet/registry/internal/storetest"
)

func newKey(t *testing.T) signature.SignerVerifier {
	t.Helper()
	key, _, err := signature.NewDefaultECDSASignerVerifier()
	storetest.OK(t, err)
	return key
}

func digestOf(text string) v1.Hash { return storetest.Must(v1.NewHash(blobs.Digest([]byte(text)))) }

func TestSignaturesHoldOnlyForTheirKeyAndImage(t *testing.T) {
	ctx := t.Context()
	layout, release, err := blobs.InHome(t.TempDir(), "")
	storetest.OK(t, err)
	defer release()
	key := newKey(t)
	subject := Subject{Name: "notes", Image: digestOf("an image")}
	annotations := map[string]any{"vet.name": "notes"}
	const kind = "https://vet.test/rights"
	signed := storetest.Must(layout.PutImage(storetest.Must(Sign(key, subject, annotations))))
	attested := storetest.Must(layout.PutImage(storetest.Must(Attest(key, subject, Predicates{kind: []byte(`{}`)}))))

	sound := Verifier{Key: key, Blobs: layout, Image: subject.Image}
	storetest.OK(t, sound.Signature(ctx, signed, annotations))
	storetest.Equal(t, string(storetest.Must(sound.Attestations(ctx, attested))[kind]), "{}")
	storetest.Fails(t, sound.Signature(ctx, signed, map[string]any{"vet.name": "wiki"}), "does not hold")

	for _, wrong := range []Verifier{
		{Key: newKey(t), Blobs: layout, Image: subject.Image},
		{Key: key, Blobs: layout, Image: digestOf("another image")},
	} {
		storetest.Fails(t, wrong.Signature(ctx, signed, annotations), "the signature does not hold")
		_, err := wrong.Attestations(ctx, attested)
		storetest.Fails(t, err, "an attestation does not hold")
	}

	none := storetest.Must(layout.PutImage(storetest.Must(Attest(key, subject, nil))))
	storetest.Fails(t, sound.Signature(ctx, none, annotations), "not exactly one signature")
}

func TestADocumentOpensOnlyWithItsKey(t *testing.T) {
	key := newKey(t)
	envelope := storetest.Must(ReadDocument(storetest.Must(SignDocument(key, "approved")), nil))
	var text string
	if err := OpenDocument(newKey(t), envelope, &text); err == nil || text != "" {
		t.Errorf("another key opened it as %q", text)
	}
	storetest.OK(t, OpenDocument(key, envelope, &text))
	storetest.Equal(t, text, "approved")
}
