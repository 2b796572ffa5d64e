package reports

import (
	"strings"
	"testing"
)

func TestEachFormatShowsProvenance(t *testing.T) {
	for want, provenance := range map[string]Provenance{
		"verified: published by acme/notes":   {Status: ProvenanceVerified, Repository: "acme/notes"},
		"verified: published by builder":      {Status: ProvenanceVerified, Account: "builder"},
		"workflow release.yml":                {Status: ProvenanceVerified, Workflow: "release.yml"},
		"none: the registry lists none":       {Status: ProvenanceNone},
		"invalid: another digest":             {Status: ProvenanceInvalid, Detail: "another digest"},
		"could not be checked: it was silent": {Status: ProvenanceUnchecked, Detail: "it was silent"},
	} {
		for _, format := range []string{"text", "markdown", "html"} {
			batch := Batch{Reports: []*Report{{Provenance: &provenance}}}
			if got := inFormat(t, batch, format); !strings.Contains(got, want) {
				t.Errorf("%s lacks %q:\n%s", format, want, got)
			}
		}
	}
}
