package provenance

import (
	"encoding/hex"
	"errors"
	"fmt"
	"strings"

	"github.com/sigstore/sigstore-go/pkg/bundle"
	"github.com/sigstore/sigstore-go/pkg/fulcio/certificate"
	"github.com/sigstore/sigstore-go/pkg/root"
	"github.com/sigstore/sigstore-go/pkg/verify"

	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/reports"
)

// The statements in which a signer says that it built or published their subject.
const (
	slsaPredicates       = "https://slsa.dev/provenance/"
	pypiPublishPredicate = "https://docs.pypi.org/attestations/publish/v1"
)

// verify checks one bundle, with no network. One that is only too new for this vet or its root is not invalid.
func (c claim) verify(encoded []byte, trusted root.TrustedMaterial) reports.Provenance {
	var signed bundle.Bundle
	err := signed.UnmarshalJSON(encoded)
	if errors.Is(err, bundle.ErrUnsupportedMediaType) {
		return failed(reports.ProvenanceUnchecked, err)
	}
	if err != nil {
		return failed(reports.ProvenanceInvalid, fmt.Errorf("its attestation is malformed: %w", err))
	}
	if isOnlyInOtherLogs(&signed, trusted) {
		unknown := errors.New("it is in a transparency log that the trusted root does not know")
		return failed(reports.ProvenanceUnchecked, unknown)
	}
	result, err := c.verifySignature(&signed, trusted)
	if err != nil {
		return failed(reports.ProvenanceInvalid, err)
	}
	if err := c.checkStatement(result); err != nil {
		return failed(reports.ProvenanceInvalid, err)
	}
	return publisherIn(*result.Signature.Certificate)
}

func isOnlyInOtherLogs(signed *bundle.Bundle, trusted root.TrustedMaterial) bool {
	entries := signed.GetVerificationMaterial().GetTlogEntries()
	for _, entry := range entries {
		if trusted.RekorLogs()[hex.EncodeToString(entry.GetLogId().GetKeyId())] != nil {
			return false
		}
	}
	return len(entries) > 0
}

// verifySignature checks the certificate, its logs, the signature and the archive's digest.
// It accepts any signer, since the signer is the fact that is sought. Policy and history then judge it.
func (c claim) verifySignature(
	signed *bundle.Bundle, trusted root.TrustedMaterial,
) (*verify.VerificationResult, error) {
	options := []verify.VerifierOption{verify.WithTransparencyLog(1), verify.WithObserverTimestamps(1)}
	if len(trusted.CTLogs()) > 0 { // a company's own Sigstore may have none
		options = append(options, verify.WithSignedCertificateTimestamps(1))
	}
	verifier, err := verify.NewVerifier(trusted, options...)
	if err != nil {
		return nil, err
	}
	anySigner, err := verify.NewShortCertificateIdentity("", ".+", "", ".+")
	if err != nil {
		return nil, err
	}
	archive := verify.WithArtifactDigest(c.algorithm, c.digest)
	return verifier.Verify(signed, verify.NewPolicy(archive, verify.WithCertificateIdentity(anySigner)))
}

// checkStatement refuses a true statement of another kind, such as a scan's result, and one on another release.
func (c claim) checkStatement(result *verify.VerificationResult) error {
	kind := result.Statement.GetPredicateType()
	if !strings.HasPrefix(kind, slsaPredicates) && kind != pypiPublishPredicate {
		return fmt.Errorf("what was signed is not provenance, but %q", kind)
	}
	for _, subject := range result.Statement.GetSubject() {
		isTheArchive := strings.EqualFold(subject.GetDigest()[c.algorithm], hex.EncodeToString(c.digest))
		if isTheArchive && c.isNamedBy(subject.GetName()) {
			return nil
		}
	}
	return errors.New("the archive was signed under another name or version")
}

// publisherIn returns what a verified certificate says. The statement's own account of the build is never read,
// since the signer can write anything there.
func publisherIn(signer certificate.Summary) reports.Provenance {
	found := reports.Provenance{
		Status:       reports.ProvenanceVerified,
		Repository:   safetext.Clip(signer.SourceRepositoryURI, maxText),
		RepositoryID: safetext.Clip(signer.SourceRepositoryIdentifier, maxText),
		Commit:       safetext.Clip(signer.SourceRepositoryDigest, maxText),
		Ref:          safetext.Clip(signer.SourceRepositoryRef, maxText),
		Issuer:       safetext.Clip(signer.Issuer, maxText),
	}
	if found.Repository == "" {
		found.Account = safetext.Clip(withoutRef(signer.SubjectAlternativeName), maxText)
		return found
	}
	found.Workflow = safetext.Clip(workflowOf(signer), maxText)
	return found
}

// workflowOf returns a name for the build's definition that stays the same from release to release.
func workflowOf(signer certificate.Summary) string {
	// One with no ref is no file of a repository. CircleCI's differs with each run.
	if !strings.Contains(signer.BuildConfigURI, "@") {
		return withoutRef(signer.SubjectAlternativeName)
	}
	file := strings.TrimPrefix(withoutRef(signer.BuildConfigURI), signer.SourceRepositoryURI+"/")
	return strings.TrimPrefix(file, "/") // GitLab writes two slashes
}

// withoutRef drops what changes with each release from https://host/acme/notes/release.yml@refs/tags/notes@1.0.
// An email address stays whole.
func withoutRef(identity string) string {
	if !strings.HasPrefix(identity, "https://") {
		return identity
	}
	if file, _, hasRef := strings.Cut(identity, "@refs/"); hasRef {
		return file
	}
	file, _, _ := strings.Cut(identity, "@")
	return file
}
