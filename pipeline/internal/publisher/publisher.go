// Package publisher turns a server's provenance into findings and gaps: by itself, under policy, and beside that of
// the approved release.
package publisher

import (
	"cmp"
	"fmt"
	"strings"

	"vet.invalid/vet/policy"
	"vet.invalid/vet/reports"
)

// Check returns what is wrong with a server's provenance, and the gap if policy requires what could not be checked.
func Check(report *reports.Report, wanted policy.Provenance) ([]reports.Finding, []reports.Gap) {
	found := report.Provenance
	var findings []reports.Finding
	if found.Is(reports.ProvenanceInvalid) {
		findings = append(findings, invalid.Finding(reports.StagePin, "its provenance is invalid: "+found.Detail))
	}
	if wanted.Admits(report) {
		return findings, nil
	}
	if found.Is(reports.ProvenanceUnchecked) {
		const message = "policy requires provenance, and its own could not be checked"
		return findings, reports.GapsOf(reports.GapProvenance, message)
	}
	return append(findings, required.Finding(reports.StagePin, whyNotAdmitted(found))), nil
}

func whyNotAdmitted(found *reports.Provenance) string {
	switch {
	case found == nil:
		return "policy requires provenance, which vet can verify only for a package of npm or PyPI"
	case found.Is(reports.ProvenanceVerified):
		return fmt.Sprintf("policy does not list its publisher, %s as named by %s", nameOf(found), found.Issuer)
	}
	return "policy requires provenance, and it has none that holds"
}

// Since holds a release against an approved one of the same package. It returns a finding if the provenance was lost
// or the publisher has changed, and a gap if that cannot be told. Only verified provenance can be lost.
func Since(approved, report *reports.Report) ([]reports.Finding, []reports.Gap) {
	old := approved.Provenance
	now := report.Provenance
	if !old.Is(reports.ProvenanceVerified) || approved.Source != report.Source {
		return nil, nil
	}
	switch {
	case now.Is(reports.ProvenanceVerified):
		return findChange(old, now), nil
	case now.Is(reports.ProvenanceNone) && now.Registry != old.Registry: // many mirrors pass none on
		message := fmt.Sprintf("its publisher could not be compared: %s lists no provenance, and %s had served it",
			now.Registry, old.Registry)
		return nil, reports.GapsOf(reports.GapProvenance, message)
	case now.Is(reports.ProvenanceNone), now.Is(reports.ProvenanceInvalid):
		message := "it has lost its provenance; what was approved came from " + nameOf(old)
		return []reports.Finding{lost.Finding(reports.StagePin, message)}, nil
	}
	const message = "its publisher could not be compared, since its provenance could not be checked"
	return nil, reports.GapsOf(reports.GapProvenance, message)
}

// IsDrift reports whether a finding is one that Since makes.
func IsDrift(finding reports.Finding) bool {
	return finding.Rule == lost.ID || finding.Rule == changed.ID
}

func findChange(old, now *reports.Provenance) []reports.Finding {
	var message string
	switch {
	case !strings.EqualFold(nameOf(old), nameOf(now)):
		message = fmt.Sprintf("it was published by %s, not %s", nameOf(now), nameOf(old))
	case old.Issuer != now.Issuer:
		message = fmt.Sprintf("its publisher is vouched for by %s, not %s", now.Issuer, old.Issuer)
	case old.RepositoryID != "" && old.RepositoryID != now.RepositoryID:
		message = "it was published by another repository that has taken the name " + now.Repository
	case old.Workflow != now.Workflow:
		message = fmt.Sprintf("it was published by the workflow %s, not %s", now.Workflow, old.Workflow)
	default:
		return nil
	}
	finding := changed.Finding(reports.StagePin, message)
	finding.Subject = strings.Join([]string{nameOf(now), now.RepositoryID, now.Workflow, now.Issuer}, " ")
	return []reports.Finding{finding}
}

func nameOf(verified *reports.Provenance) string {
	return cmp.Or(verified.Repository, verified.Account)
}
