package operations

import (
	"strings"
	"testing"

	"vet.invalid/vet/reports"
)

func TestAWarningNeedsAllThreeLabelsOfATheft(t *testing.T) {
	server := func(name string, given ...string) *reports.Report {
		return &reports.Report{
			Name:    name,
			Surface: []byte(`{"tools":[{"name":"work"}]}`),
			Labels:  map[string][]string{"work": given},
		}
	}
	web := server("web", "untrusted", "sends")
	withheld := server("files", "private")
	withheld.Permissions.Withheld = []string{"work"}
	for _, c := range []struct {
		servers []*reports.Report
		want    string
	}{
		{[]*reports.Report{web, server("notes", "changes")}, ""},
		{[]*reports.Report{web, withheld}, ""},
		{[]*reports.Report{web, server("files", "private")}, "web reads untrusted text, files reads private data"},
		{[]*reports.Report{server("mail", "private", "untrusted", "sends"), web}, "mail can leak data by itself"},
	} {
		holders := labelHolders{}
		for _, report := range c.servers {
			holders.add(report)
		}
		if got := holders.warning(); !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}
