package publisher

import (
	"strings"
	"testing"

	"vet.invalid/vet/policy"
	"vet.invalid/vet/reports"
)

type provenance = reports.Provenance

func verified(changes ...func(*provenance)) *provenance {
	p := &provenance{
		Status:       reports.ProvenanceVerified,
		Registry:     "registry.test",
		Repository:   "github.com/acme/notes",
		RepositoryID: "7",
		Workflow:     "release.yml",
		Issuer:       "issuer.test",
	}
	for _, change := range changes {
		change(p)
	}
	return p
}

func only(status reports.ProvenanceStatus) *provenance {
	return &provenance{Status: status, Registry: "registry.test"}
}

func notes(p *provenance) *reports.Report { return &reports.Report{Source: "npm:notes", Provenance: p} }

// named returns the findings' rules, and "gap" for each gap.
func named(findings []reports.Finding, gaps []reports.Gap) string {
	var names []string
	for _, finding := range findings {
		names = append(names, finding.Rule)
	}
	for range gaps {
		names = append(names, "gap")
	}
	return strings.Join(names, " ")
}

func TestWhatIsWrongWithProvenanceByItself(t *testing.T) {
	fromOthers := verified(func(p *provenance) { p.Repository = "github.com/eve/notes" })
	fromAcme := verified(func(p *provenance) { p.Issuer = "https://token.actions.githubusercontent.com" })
	strict := policy.Provenance{Required: true, Repositories: []string{"github.com/acme/*"}}
	for name, c := range map[string]struct {
		found                   *provenance
		byDefault, whenRequired string
	}{
		"listed":        {fromAcme, "", ""},
		"not listed":    {fromOthers, "", "provenance-required"},
		"not a package": {nil, "", "provenance-required"},
		"none":          {only(reports.ProvenanceNone), "", "provenance-required"},
		"unchecked":     {only(reports.ProvenanceUnchecked), "", "gap"},
		"invalid":       {only(reports.ProvenanceInvalid), invalid.ID, invalid.ID + " provenance-required"},
	} {
		if got := named(Check(notes(c.found), policy.Provenance{})); got != c.byDefault {
			t.Errorf("%s, by default: got %q", name, got)
		}
		if got := named(Check(notes(c.found), strict)); got != c.whenRequired {
			t.Errorf("%s, when required: got %q", name, got)
		}
	}
}

func TestWhatIsDrift(t *testing.T) {
	const changed = "publisher-changed"
	inCapitals := verified(func(p *provenance) { p.Repository = "github.com/Acme/notes" })
	atAMirror := &provenance{Status: reports.ProvenanceNone, Registry: "mirror.test"}
	for name, c := range map[string]struct {
		old, now *provenance
		want     string
	}{
		"another commit":         {verified(), verified(func(p *provenance) { p.Commit = "b" }), ""},
		"another case":           {verified(), inCapitals, ""},
		"verified at a mirror":   {verified(), verified(func(p *provenance) { p.Registry = "mirror.test" }), ""},
		"an upgrade of vet":      {nil, only(reports.ProvenanceNone), ""},
		"gained":                 {only(reports.ProvenanceNone), verified(), ""},
		"never checked":          {only(reports.ProvenanceUnchecked), only(reports.ProvenanceNone), ""},
		"lost":                   {verified(), only(reports.ProvenanceNone), "provenance-lost"},
		"now invalid":            {verified(), only(reports.ProvenanceInvalid), "provenance-lost"},
		"now unchecked":          {verified(), only(reports.ProvenanceUnchecked), "gap"},
		"not looked for":         {verified(), nil, "gap"},
		"a mirror that has none": {verified(), atAMirror, "gap"},
		"another repository":     {verified(), verified(func(p *provenance) { p.Repository += "2" }), changed},
		"its name taken over":    {verified(), verified(func(p *provenance) { p.RepositoryID = "8" }), changed},
		"another workflow":       {verified(), verified(func(p *provenance) { p.Workflow = "test.yml" }), changed},
		"another issuer":         {verified(), verified(func(p *provenance) { p.Issuer = "other.test" }), changed},
	} {
		if got := named(Since(notes(c.old), notes(c.now))); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
	if got := named(Since(notes(verified()), &reports.Report{Source: "folder:/notes"})); got != "" {
		t.Errorf("another source has its own finding, and also got %q", got)
	}
}
