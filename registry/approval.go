package registry

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/sigstore/sigstore/pkg/signature"

	"vet.invalid/vet/internal/mcp/surface"
	"vet.invalid/vet/internal/sqldb"
	"vet.invalid/vet/registry/internal/audit"
	"vet.invalid/vet/registry/internal/blobs"
	"vet.invalid/vet/registry/internal/signing"
	"vet.invalid/vet/reports"
)

const approvalSchema = "vet.approval/v1"

// The predicate types of the attestations.
const (
	reportPredicate  = "https://vet.invalid/report/v1"
	surfacePredicate = "https://vet.invalid/surface/v1"
	rightsPredicate  = "https://vet.invalid/rights/v1"
	recipePredicate  = "https://vet.invalid/recipe/v1"
	sbomPredicate    = "https://cyclonedx.org/bom"
)

// Approval is all that a signature binds together.
type Approval struct {
	Schema      string              `json:"schema"`
	Name        string              `json:"name"`
	Version     string              `json:"version"`
	Source      string              `json:"source"`
	Owner       string              `json:"owner"`
	Digests     reports.Digests     `json:"digests"`
	Launch      reports.Launch      `json:"launch"`
	Permissions reports.Permissions `json:"permissions"`
	Sandbox     string              `json:"sandbox"`
	Isolation   *reports.Isolation  `json:"isolation,omitempty"`
	Evidence    []string            `json:"evidence"` // the digests of the stored report, SBOM, trace and recipe
	By          string              `json:"approved_by"`
	At          time.Time           `json:"approved_at"`
	Reason      string              `json:"reason"`
}

// binding ties a signature to one approval, so that neither can be paired with another.
func binding(name string, approval []byte) map[string]any {
	return map[string]any{"vet.name": name, "vet.approval": fmt.Sprintf("sha256:%x", sha256.Sum256(approval))}
}

func (e Entry) evidence() []string {
	return slices.DeleteFunc([]string{e.report, e.sbom, e.trace, e.recipe}, func(digest string) bool { return digest == "" })
}

func (r *Registry) sign(ctx context.Context, tx *sqldb.Tx, e Entry, report *reports.Report, detail map[string]any) error {
	approval := Approval{
		Schema: approvalSchema, Name: e.Name, Version: e.Version, Source: e.Source, Owner: e.Owner, Digests: report.Digests, Launch: report.Launch,
		Permissions: report.Permissions, Sandbox: report.Sandbox, Isolation: report.Isolation, Evidence: e.evidence(), By: r.actor, At: time.Now().UTC(), Reason: fmt.Sprint(detail["reason"]),
	}
	if endorsers, several := detail["endorsers"].([]string); several {
		approval.By = strings.Join(endorsers, " and ")
	} else if detail["by_policy"] == true {
		approval.By = "policy"
	}
	predicates, err := r.predicates(e, report, approval)
	if err != nil {
		return err
	}
	if err := r.storeSignatures(&e, predicates); err != nil {
		return fmt.Errorf("sign %s: %w", e, err)
	}
	detail["signature"] = e.signature
	return r.setStatus(ctx, tx, e, reports.Approved, detail)
}

func (r *Registry) predicates(e Entry, report *reports.Report, approval Approval) (predicates signing.Predicates, err error) {
	predicates = signing.Predicates{surfacePredicate: report.Surface}
	if predicates[recipePredicate], err = r.blobs.Get(e.recipe); err != nil {
		return nil, err
	}
	if predicates[reportPredicate], err = json.Marshal(report); err != nil {
		return nil, err
	}
	if predicates[rightsPredicate], err = json.Marshal(approval); err == nil && e.sbom != "" {
		predicates[sbomPredicate], err = r.blobs.Get(e.sbom)
	}
	return predicates, err
}

func (r *Registry) storeSignatures(e *Entry, predicates signing.Predicates) error {
	signer, err := r.keys.Signer()
	if err != nil {
		return err
	}
	subject := signing.Subject{Name: e.Name}
	if subject.Image, err = v1.NewHash(e.Image); err != nil {
		return err
	}
	signature, err := signing.Sign(signer, subject, binding(e.Name, predicates[rightsPredicate]))
	if err != nil {
		return err
	}
	attestations, err := signing.Attest(signer, subject, predicates)
	if err != nil {
		return err
	}
	if e.signature, err = r.blobs.PutImage(signature); err == nil {
		e.attestations, err = r.blobs.PutImage(attestations)
	}
	return err
}

// Verify returns an entry's approval if that is in force, signed by this
// registry's key, and every byte that it covers is as it was. Otherwise the error is a *Refusal.
func (r *Registry) Verify(ctx context.Context, e Entry) (*Approval, error) {
	approval, err := r.Approval(ctx, e)
	if err != nil {
		return nil, err
	}
	for _, digest := range approval.Evidence {
		if _, err := r.blobs.Get(digest); err != nil {
			return nil, notVerified(e, err)
		}
	}
	if err := r.blobs.CheckImage(e.Image); err != nil {
		return nil, notVerified(e, err)
	}
	return approval, nil
}

// Approval is Verify without the reading of the image and the evidence, each of which is checked whenever it is read.
func (r *Registry) Approval(ctx context.Context, e Entry) (*Approval, error) {
	approval, _, err := r.verify(ctx, e)
	if err != nil {
		return nil, notVerified(e, err)
	}
	return approval, nil
}

func notVerified(e Entry, reason error) error { return refuse("%s is not verified: %v", e, reason) }

// inForce gives the signed log the last word, not the entry's row, which anyone with the file can edit.
func (r *Registry) inForce(ctx context.Context, e Entry) error {
	var last audit.Record
	err := r.ReadLog(ctx, Filter{Entry: e.ID}, func(record Record) error {
		if record.Kind != kindWaived {
			last = record
		}
		return nil
	})
	switch {
	case err != nil:
		return err
	case last.Kind == string(reports.Held):
		return refuse("it is held for review")
	case last.Kind == string(reports.Revoked) || last.Kind == string(reports.Rejected):
		return refuse("it was %s on %s: %v", last.Kind, last.Time.Format(time.DateOnly), last.Detail["reason"])
	case e.Signed && last.Detail["signature"] != e.signature && last.Seq > e.signedSeq:
		return refuse("it was approved anew, perhaps with other rights")
	case !e.Signed || last.Detail["signature"] != e.signature:
		return refuse("the audit log has no record of its approval")
	}
	return nil
}

func (r *Registry) verify(ctx context.Context, e Entry) (*Approval, signing.Predicates, error) {
	if err := r.inForce(ctx, e); err != nil {
		return nil, nil, err
	}
	approval, predicates, err := checkSignatures(ctx, r.verifiers(false), r.blobs, e)
	if err == nil && !slices.Equal(approval.Evidence, e.evidence()) {
		err = errors.New("its evidence is not the one that was approved")
	}
	return approval, predicates, err
}

func checkSignatures(ctx context.Context, trusted []signature.Verifier, store blobs.Layout, e Entry) (approval *Approval, predicates signing.Predicates, err error) {
	err = errors.New("no key is trusted")
	for _, verifier := range slices.Backward(trusted) {
		if approval, predicates, err = checkSignaturesOf(ctx, verifier, store, e); err == nil {
			break
		}
	}
	return approval, predicates, err
}

func checkSignaturesOf(ctx context.Context, verifier signature.Verifier, store blobs.Layout, e Entry) (*Approval, signing.Predicates, error) {
	image, err := v1.NewHash(e.Image)
	if err != nil {
		return nil, nil, err
	}
	predicates, err := signing.VerifyAttestations(ctx, verifier, store, e.attestations, image)
	if err != nil {
		return nil, nil, err
	}
	if err := signing.VerifySignature(ctx, verifier, store, e.signature, image, binding(e.Name, predicates[rightsPredicate])); err != nil {
		return nil, nil, err
	}
	approval := &Approval{}
	if err := json.Unmarshal(predicates[rightsPredicate], approval); err != nil {
		return nil, nil, err
	}
	recipe := fmt.Sprintf("sha256:%x", sha256.Sum256(predicates[recipePredicate]))
	if approval.Version != e.Version || !slices.Contains(approval.Evidence, recipe) || surface.Digest(predicates[surfacePredicate]) != approval.Digests.Surface {
		return nil, nil, errors.New("its version, recipe or surface is not the one that was approved")
	}
	return approval, predicates, nil
}
