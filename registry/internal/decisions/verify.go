package decisions

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/sigstore/sigstore/pkg/signature"

	"vet.invalid/vet/internal/mcp/surface"
	"vet.invalid/vet/registry/internal/audit"
	"vet.invalid/vet/registry/internal/blobs"
	"vet.invalid/vet/registry/internal/index"
	"vet.invalid/vet/registry/internal/refusal"
	"vet.invalid/vet/registry/internal/signing"
	"vet.invalid/vet/registry/internal/store"
	"vet.invalid/vet/reports"
)

// Verified is an entry whose signatures hold, and what they attest. Only VerifySignatures makes one.
type Verified struct {
	entry      store.Entry
	blobs      blobs.Layout
	approval   Approval
	predicates signing.Predicates
}

// Approval returns what was signed.
func (v *Verified) Approval() *Approval { return &v.approval }

// NotVerified returns the refusal for an entry that cannot be vouched for.
func NotVerified(e store.Entry, reason error) error {
	return refusal.Errorf("%s is not verified: %v", e, reason)
}

// Verify returns an entry's approval if that is in force, is signed by a trusted key of this registry, and every byte
// that it covers is as it was. Otherwise it refuses.
func (a *Authority) Verify(ctx context.Context, e store.Entry) (*Approval, error) {
	approval, err := a.Approval(ctx, e)
	if err != nil {
		return nil, err
	}
	for _, digest := range approval.Evidence {
		if _, err := a.store.Blobs.Get(digest); err != nil {
			return nil, NotVerified(e, err)
		}
	}
	if err := a.store.Blobs.CheckImage(e.Image); err != nil {
		return nil, NotVerified(e, err)
	}
	return approval, nil
}

// Approval is Verify without reading the image and the evidence, each of which is checked whenever it is read.
func (a *Authority) Approval(ctx context.Context, e store.Entry) (*Approval, error) {
	verified, err := a.verify(ctx, e)
	if err != nil {
		return nil, NotVerified(e, err)
	}
	return &verified.approval, nil
}

func (a *Authority) verify(ctx context.Context, e store.Entry) (*Verified, error) {
	if err := a.CheckInForce(ctx, e); err != nil {
		return nil, err
	}
	verified, err := VerifySignatures(ctx, a.keys.TrustedVerifiers(), a.store.Blobs, e)
	if err != nil {
		return nil, err
	}
	evidence := store.RefsOf(e).Evidence
	if !slices.Equal(verified.approval.Evidence, evidence.Digests()) {
		return nil, errors.New("its evidence is not the one that was approved")
	}
	return verified, nil
}

// CheckInForce refuses unless the last decision on an entry is the very approval that e holds.
// It goes by the signed log, and not by the entry's row, which anyone with the file can edit.
func (a *Authority) CheckInForce(ctx context.Context, e store.Entry) error {
	if err := a.CheckLog(ctx, a.store.Reader); err != nil {
		return err
	}
	var last audit.Record
	err := a.log.Read(ctx, audit.Filter{Entry: e.ID}, func(record audit.Record) error {
		if index.IsStatus(record.Kind) {
			last = record
		}
		return nil
	})
	if err != nil {
		return err
	}
	return checkLastDecision(e, last)
}

// checkLastDecision refuses unless last, which is the zero Record if there is none, is the approval that e holds.
func checkLastDecision(e store.Entry, last audit.Record) error {
	refs := store.RefsOf(e)
	status := reports.Status(last.Kind)
	sameSignature := last.Detail["signature"] == refs.Signature
	switch {
	case status == reports.Held:
		return refusal.Errorf("it is held for review")
	case status == reports.Revoked || status == reports.Rejected:
		return refusal.Errorf("it was %s on %s: %v", status, last.Time.Format(time.DateOnly), last.Detail["reason"])
	case e.Signed && sameSignature:
		return nil
	case e.Signed && last.Seq > refs.SignedSeq:
		return refusal.Errorf("it was approved anew, perhaps with other rights")
	}
	return refusal.Errorf("the audit log has no record of its approval")
}

// VerifySignatures checks that one of some keys signed an approval of an entry. It tries the last key first.
// It does not tell whether that approval is still in force.
func VerifySignatures(
	ctx context.Context, trusted []signature.Verifier, layout blobs.Layout, e store.Entry,
) (*Verified, error) {
	failure := errors.New("no key is trusted")
	for _, key := range slices.Backward(trusted) {
		verified, err := verifyWithKey(ctx, key, layout, e)
		if err == nil {
			return verified, nil
		}
		failure = err
	}
	return nil, failure
}

func verifyWithKey(ctx context.Context, key signature.Verifier, layout blobs.Layout, e store.Entry) (*Verified, error) {
	image, err := v1.NewHash(e.Image)
	if err != nil {
		return nil, err
	}
	refs := store.RefsOf(e)
	verifier := signing.Verifier{Key: key, Blobs: layout, Image: image}
	predicates, err := verifier.Attestations(ctx, refs.Attestations)
	if err != nil {
		return nil, err
	}
	if err := verifier.Signature(ctx, refs.Signature, signatureAnnotations(e.Name, predicates)); err != nil {
		return nil, err
	}
	var approval Approval
	if err := json.Unmarshal(predicates[rightsPredicate], &approval); err != nil {
		return nil, err
	}
	if approval.Name != e.Name || approval.Digests.Image != e.Image {
		return nil, errors.New("its approval is of another name or image")
	}
	if approval.Version != e.Version || !covers(approval, predicates) {
		return nil, errors.New("its version, recipe or surface is not the one that was approved")
	}
	return &Verified{entry: e, blobs: layout, approval: approval, predicates: predicates}, nil
}

// covers reports whether the attested recipe and surface are those of an approval.
// Each attestation is signed by itself, so one could have been taken from another approval of the same image.
func covers(approval Approval, predicates signing.Predicates) bool {
	return slices.Contains(approval.Evidence, blobs.Digest(predicates[recipePredicate])) &&
		surface.Digest(predicates[surfacePredicate]) == approval.Digests.Surface
}

// attestedEvidence finds, in the OCI index, the attestations that go with the signature of an approved entry.
// It returns both, and the evidence that they name.
func (a *Authority) attestedEvidence(ctx context.Context, e store.Entry) (store.Refs, bool) {
	tags, _ := a.store.Blobs.Tags() // with none, nothing is found
	for _, tag := range tags {
		refs := store.Refs{Signatures: store.Signatures{Signature: store.RefsOf(e).Signature, Attestations: tag.Digest}}
		if !strings.HasPrefix(tag.Name, e.Name+":") || !strings.HasSuffix(tag.Name, ".att") {
			continue
		}
		verified, err := VerifySignatures(ctx, a.keys.AllVerifiers(), a.store.Blobs, store.WithRefs(e, refs))
		if err == nil {
			refs.Evidence = evidenceOf(verified)
			return refs, true
		}
	}
	return store.Refs{}, false
}

// evidenceOf tells the digests that an approval lists apart. The SBOM and the trace may each be absent.
func evidenceOf(verified *Verified) store.Evidence {
	digests := verified.approval.Evidence
	evidence := store.Evidence{Report: digests[0], Recipe: digests[len(digests)-1]}
	between := digests[1:max(1, len(digests)-1)]
	if verified.predicates[sbomPredicate] != nil && len(between) > 0 {
		evidence.SBOM = between[0]
		between = between[1:]
	}
	if len(between) > 0 {
		evidence.Trace = between[0]
	}
	return evidence
}
