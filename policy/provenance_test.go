package policy

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"vet.invalid/vet/reports"
)

func TestWhichProvenancePolicyAdmits(t *testing.T) {
	const (
		actions  = "https://token.actions.githubusercontent.com"
		gitlab   = "https://gitlab.com"
		required = "provenance: {required: true, exempt: ['folder:*']}"
		listed   = "provenance: {required: true, repositories: [github.com/acme/*, " + gitlab + "/Acme/notes.git]}"
	)
	none := &reports.Provenance{Status: reports.ProvenanceNone}
	unchecked := &reports.Provenance{Status: reports.ProvenanceUnchecked}
	from := func(repository, issuer string) *reports.Provenance {
		return &reports.Provenance{Status: reports.ProvenanceVerified, Repository: repository, Issuer: issuer}
	}
	for name, c := range map[string]struct {
		policy, source string
		provenance     *reports.Provenance
		want           reports.Verdict
	}{
		"not required":     {"", "npm:notes", none, reports.Pass},
		"any publisher":    {required, "npm:notes", from("https://github.com/eve/notes", actions), reports.Pass},
		"none":             {required, "npm:notes", none, reports.Review},
		"unchecked":        {required, "npm:notes", unchecked, reports.Review},
		"an image":         {required, "oci:images.test/folder:1", nil, reports.Review},
		"an exempt folder": {required, "folder:/srv/notes", nil, reports.Pass},
		"listed":           {listed, "npm:notes", from("https://github.com/Acme/notes", actions), reports.Pass},
		"listed as a URL":  {listed, "npm:notes", from(gitlab+"/acme/notes", gitlab), reports.Pass},
		"a longer owner":   {listed, "npm:notes", from("https://github.com/acme-x/notes", actions), reports.Review},
		"a longer name":    {listed, "npm:notes", from(gitlab+"/acme/notes2", gitlab), reports.Review},
		"another's word":   {listed, "npm:notes", from("github.com/acme/notes", "https://ci.test"), reports.Review},
		"no repository":    {listed, "npm:notes", from("", actions), reports.Review},
	} {
		report := reportThat(addsNoRisk)
		report.Source = c.source
		report.Provenance = c.provenance
		// Not even the approval of the very same server carries over.
		policyOf(t, c.policy).JudgeSubmission(report, Circumstances{Predecessor: reportThat()})
		if report.Verdict != c.want {
			t.Errorf("%s: got %s (%s)", name, report.Verdict, report.Reason)
		}
	}
}

func TestAFaultInTheProvenanceSectionIsNamed(t *testing.T) {
	for section, want := range map[string]string{
		"{repositories: [github.com/acme/*]}":               "has no effect without required",
		"{required: true, repositories: [acme/notes]}":      `"acme/notes" is not a pattern`,
		"{required: true, repositories: ['*/acme/*']}":      `"*/acme/*" is not a pattern`,
		"{required: true, repositories: [github.com/acme]}": `"github.com/acme" is not a pattern`,
		"{required: true, exempt: [notes]}":                 `exempt: "notes" is not a pattern of sources`,
	} {
		if _, err := loadText(t, "provenance: "+section); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", section, err, want)
		}
	}
}

func TestTheTrustedRootLiesBesideThePolicy(t *testing.T) {
	got := policyOf(t, "provenance: {trusted_root: keys/root.json}").Provenance.TrustedRoot
	if !filepath.IsAbs(got) || !strings.HasSuffix(got, "/keys/root.json") {
		t.Errorf("got %q", got)
	}
}
