package decisions

import (
	"encoding/json"
	"fmt"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/registry/internal/blobs"
	"vet.invalid/vet/registry/internal/signing"
	"vet.invalid/vet/registry/internal/store"
	"vet.invalid/vet/reports"
)

const approvalSchema = "vet.approval/v1"

// The predicate types of the attestations.
const (
	reportPredicate  = "https://vet.invalid/report/v1"
	surfacePredicate = "https://vet.invalid/surface/v1"
	rightsPredicate  = "https://vet.invalid/rights/v1" // an Approval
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
	Launch      reports.Launch      `json:"launch"` // with the admin's settings in it
	Permissions reports.Permissions `json:"permissions"`
	Sandbox     string              `json:"sandbox"`
	Isolation   *reports.Isolation  `json:"isolation,omitempty"`
	Evidence    []string            `json:"evidence"` // the digests of the stored report, SBOM, trace and recipe
	By          string              `json:"approved_by"`
	At          time.Time           `json:"approved_at"`
	Reason      string              `json:"reason"`
	// VettedWith holds the value that each setting had under vetting, if an admin replaced it.
	VettedWith map[string]string `json:"vetted_with,omitempty"`
	// Variants may be advertised beside the surface. They are nil if an earlier release vetted it.
	Variants []reports.Variant `json:"variants,omitzero"`
	// Labels holds each tool's labels, with the admin's corrections. A tool that is not in it has all four.
	Labels map[string][]string `json:"labels,omitzero"`
}

// signatureAnnotations tie a signature to one approval, so that neither can be paired with another.
func signatureAnnotations(name string, predicates signing.Predicates) map[string]any {
	return map[string]any{"vet.name": name, "vet.approval": blobs.Digest(predicates[rightsPredicate])}
}

// sign stores the signatures that approve an entry with the rights in report.
// They count for nothing until a transition records them.
func (a *Authority) sign(e store.Entry, report *reports.Report, by, reason string) (store.Signatures, error) {
	if report.Name != e.Name || report.Digests.Image != e.Image {
		return store.Signatures{}, fmt.Errorf("sign %s: its report is of another server", e)
	}
	evidence := store.RefsOf(e).Evidence
	approval := Approval{
		Schema:      approvalSchema,
		Name:        e.Name,
		Version:     e.Version,
		Source:      e.Source,
		Owner:       e.Owner,
		Digests:     report.Digests,
		Launch:      launch.WithSettings(report.Launch, report.Permissions.Settings),
		VettedWith:  replacedValues(report),
		Variants:    report.Variants,
		Labels:      report.LabelsInForce(),
		Permissions: report.Permissions,
		Sandbox:     report.Sandbox,
		Isolation:   report.Isolation,
		Evidence:    evidence.Digests(),
		By:          by,
		At:          time.Now().UTC(),
		Reason:      reason,
	}
	predicates, err := a.predicates(approval, report, evidence)
	if err != nil {
		return store.Signatures{}, err
	}
	signatures, err := a.putSignatures(e, predicates)
	if err != nil {
		return store.Signatures{}, fmt.Errorf("sign %s: %w", e, err)
	}
	return signatures, nil
}

// predicates returns all that is attested of an approved image.
func (a *Authority) predicates(
	approval Approval, report *reports.Report, evidence store.Evidence,
) (signing.Predicates, error) {
	predicates := signing.Predicates{surfacePredicate: report.Surface}
	var err error
	if predicates[recipePredicate], err = a.store.Blobs.Get(evidence.Recipe); err != nil {
		return nil, err
	}
	if predicates[reportPredicate], err = json.Marshal(report); err != nil {
		return nil, err
	}
	if predicates[rightsPredicate], err = json.Marshal(approval); err != nil {
		return nil, err
	}
	if evidence.SBOM != "" {
		if predicates[sbomPredicate], err = a.store.Blobs.Get(evidence.SBOM); err != nil {
			return nil, err
		}
	}
	return predicates, nil
}

func (a *Authority) putSignatures(e store.Entry, predicates signing.Predicates) (store.Signatures, error) {
	signer, err := a.keys.Signer()
	if err != nil {
		return store.Signatures{}, err
	}
	image, err := v1.NewHash(e.Image)
	if err != nil {
		return store.Signatures{}, err
	}
	subject := signing.Subject{Name: e.Name, Image: image}
	signature, err := signing.Sign(signer, subject, signatureAnnotations(e.Name, predicates))
	if err != nil {
		return store.Signatures{}, err
	}
	attestations, err := signing.Attest(signer, subject, predicates)
	if err != nil {
		return store.Signatures{}, err
	}
	var stored store.Signatures
	if stored.Signature, err = a.store.Blobs.PutImage(signature); err != nil {
		return store.Signatures{}, err
	}
	if stored.Attestations, err = a.store.Blobs.PutImage(attestations); err != nil {
		return store.Signatures{}, err
	}
	return stored, nil
}

// replacedValues returns the vetted value of each setting that an admin gave another.
func replacedValues(report *reports.Report) map[string]string {
	values := map[string]string{}
	for _, setting := range launch.Settings(report.Launch) {
		if _, isSet := report.Permissions.Settings[setting.Name]; isSet {
			values[setting.Name] = setting.Value
		}
	}
	return values
}
