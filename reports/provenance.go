package reports

import "cmp"

// Provenance says who published the archive that a server was pinned to. Every field on the publisher comes from
// the signing certificate, and is set only if the status is ProvenanceVerified.
type Provenance struct {
	Status   ProvenanceStatus `json:"status"`
	Detail   string           `json:"detail,omitempty"`   // why it is unchecked or invalid
	Registry string           `json:"registry,omitempty"` // the host that was asked

	Repository   string `json:"repository,omitempty"`
	RepositoryID string `json:"repository_id,omitempty"` // tells a repository from a later one of the same name
	Workflow     string `json:"workflow,omitempty"`
	Commit       string `json:"commit,omitempty"`
	Ref          string `json:"ref,omitempty"`
	Account      string `json:"account,omitempty"` // who signed, if the certificate names no repository
	Issuer       string `json:"issuer,omitempty"`  // who vouched for all that
}

// ProvenanceStatus is what came of looking for a package's provenance.
type ProvenanceStatus string

// The statuses of provenance.
const (
	ProvenanceVerified  ProvenanceStatus = "verified"
	ProvenanceNone      ProvenanceStatus = "none"      // the registry lists none
	ProvenanceUnchecked ProvenanceStatus = "unchecked" // vet cannot tell
	ProvenanceInvalid   ProvenanceStatus = "invalid"   // there is some, and it does not hold for the archive
)

// Is reports whether provenance was looked for, and has some status. It may be called on nil.
func (p *Provenance) Is(status ProvenanceStatus) bool { return p != nil && p.Status == status }

// provenanceLines says who published the server, or why that is not known.
func (r *Report) provenanceLines() []string {
	p := r.Provenance
	switch {
	case p == nil:
		return nil
	case p.Is(ProvenanceVerified):
		return p.publisherLines()
	case p.Is(ProvenanceNone):
		return []string{"none: the registry lists none for this release"}
	case p.Is(ProvenanceInvalid):
		return []string{"invalid: " + p.Detail}
	}
	return []string{"could not be checked: " + p.Detail}
}

func (p *Provenance) publisherLines() []string {
	lines := []string{"verified: published by " + cmp.Or(p.Repository, p.Account)}
	for _, fact := range []struct{ label, value string }{
		{"workflow", p.Workflow},
		{"commit", p.Commit},
		{"ref", p.Ref},
		{"issuer", p.Issuer},
	} {
		if fact.value != "" {
			lines = append(lines, fact.label+" "+fact.value)
		}
	}
	return lines
}
