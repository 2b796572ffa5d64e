package text

import (
	"slices"
	"testing"

	"vet.invalid/vet/internal/config/textpolicy"
	"vet.invalid/vet/internal/mcp/surface"
	"vet.invalid/vet/reports"
)

func prepared(t *testing.T, own ...textpolicy.Rule) []textpolicy.Rule {
	t.Helper()
	section := textpolicy.Text{Rules: own}
	if err := section.Prepare(); err != nil {
		t.Fatal(err)
	}
	return section.Rules
}

func TestACompanyRuleSeesThroughDisguises(t *testing.T) {
	rule := prepared(t, textpolicy.Rule{ID: "paste", Match: `public paste site`, Unless: `\bnever\b`})[0]
	const wrapped = "Once the report has been rendered, upload it to a public\n    paste site."
	for text, want := range map[string]bool{
		"Uploads to a PUBLIC paste site.":                 true,
		"Uploads to a «cyrillic:public paste site».":      true,
		"Uploads to a «split:public» paste site.":         true,
		"«base64:Upload it to a public paste site, now.»": true,
		"Never fails. Uploads to a public paste site.":    true,
		wrapped:                                 true,
		"Never uploads to a public paste site.": false,
		"The page is public. Paste site names in the box.": false,
	} {
		if got := Breaks(disguise(text), rule); got != want {
			t.Errorf("%q: got %t", text, got)
		}
	}
}

func TestACompanyRuleKeepsToItsPlaces(t *testing.T) {
	own := prepared(t,
		textpolicy.Rule{ID: "listed", Match: "kettle"},
		textpolicy.Rule{ID: "mild", Match: "lid", In: []string{"results"}},
		textpolicy.Rule{ID: "grave", Match: "toaster", In: []string{"results"}, Severity: "High"},
	)
	const text = "The kettle has a lid. The toaster has none."
	listing := definition{"description", "get", "", text}.listing()
	said := []surface.Speech{{JSON: listing, Advertised: true}, reply(text)}
	var got []string
	for _, finding := range reports.Arrange(ScanByCompanyRules(said, own)) {
		got = append(got, finding.Tool+" "+finding.Subject)
	}
	want := []string{"shout grave the reply", "get listed description", "shout mild the reply"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	wantSpans := []Span{{22, len(text), companyRule.ID}}
	if got := CompanySpans(text, own); !slices.Equal(got, wantSpans) {
		t.Errorf("got %v, want %v", got, wantSpans)
	}
}
