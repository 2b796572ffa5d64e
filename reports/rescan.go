package reports

import (
	"strings"
)

// RescanSchema names the JSON form of a Rescan.
const RescanSchema = "vet.rescan/v1"

// What a re-scan makes of an entry's upstream.
const (
	Unchanged = "unchanged"
	Update    = "update"
	Drift     = "drift"
	Failed    = "error"
)

// Rescan is the summary of one run over the approved entries.
type Rescan struct {
	Schema  string         `json:"schema"`
	Results []RescanResult `json:"results"`
	Errors  []string       `json:"errors"` // that are no one entry's
}

// RescanResult is what became of one entry.
type RescanResult struct {
	Name        string      `json:"name"`
	Version     string      `json:"version"`
	Image       string      `json:"image"`
	Owner       string      `json:"owner,omitempty"`
	Status      string      `json:"status"`
	Revoked     bool        `json:"revoked"`
	NeedsPerson bool        `json:"needs_person"`
	Changes     []Change    `json:"changes"`
	Candidates  []Candidate `json:"candidates,omitempty"`
	Errors      []string    `json:"errors,omitempty"`
	// Run is "full" or "brief", by how the image was run. It is empty if it was not.
	Run string `json:"run,omitempty"`
}

// Candidate is something other than the approved code, found upstream.
type Candidate struct {
	Kind    string `json:"kind"` // Update or Drift
	Version string `json:"version"`
	Image   string `json:"image"`
	Status  Status `json:"status"`
	Summary string `json:"summary"`
}

// Label names the entry for a person.
func (r RescanResult) Label() string { return strings.TrimSpace(r.Name + " " + r.Version) }
