package server

import (
	"net/url"
	"slices"
	"testing"

	"vet.invalid/vet/reports"
)

func TestOnlyTheLabelsThatWereChangedAreCorrected(t *testing.T) {
	report := &reports.Report{
		Surface: []byte(`{"tools":[{"name":"read"},{"name":"send"},{"name":"add"}]}`),
		Labels:  map[string][]string{"read": {"private"}, "send": {"sends", "changes"}, "add": {}},
	}
	form := newApprovalForm(report.Permissions, report, "")
	for posted, want := range map[string][]string{
		"":                                      nil,
		"labels-0=&labels-0=private&labels-2=":  nil,
		"labels-0=untrusted&labels-0=private":   {"read=private,untrusted"},
		"labels-1=&labels-2=sends&labels-2=bad": {"send=none", "add=sends"},
	} {
		values, _ := url.ParseQuery(posted)
		if got := form.corrections(values); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", posted, got, want)
		}
	}
}
