package server

import (
	"net/http"
	"net/url"
	"slices"
	"testing"

	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
)

// sampleForm has the ticked right 0, the ticked tool 1, and the withheld tool 2.
func sampleForm(host string) approvalForm {
	rights := reports.Permissions{Network: []string{host}, Withheld: []string{"share"}}
	report := &reports.Report{Surface: []byte(`{"tools": [{"name": "read"}, {"name": "share"}]}`)}
	return newApprovalForm(rights, report, "endorsement")
}

func TestTicksBecomeGrantsAndDrops(t *testing.T) {
	form := sampleForm("a.test:443")
	for fields, want := range map[string]struct{ grant, drop []string }{
		"keep=0&keep=1":        {},
		"keep=1":               {drop: []string{"network=a.test:443"}},
		"keep=0&keep=2&keep=9": {grant: []string{"tool=share"}, drop: []string{"tool=read"}},
		"keep=0&keep=1&grant=+exec%3Dgit%0D%0A%0D%0Aread%3D/srv+": {grant: []string{"exec=git", "read=/srv"}},
	} {
		posted := must(url.ParseQuery("action=approve&basis=" + form.Basis + "&" + fields))
		got := must(form.decisionOf(posted))
		if !slices.Equal(got.Grant, want.grant) || !slices.Equal(got.Drop, want.drop) || got.Second != "endorsement" {
			t.Errorf("%s: got %+v, want %+v", fields, got, want)
		}
	}
}

func TestTicksApplyOnlyToTheRightsThatWereShown(t *testing.T) {
	form := sampleForm("a.test:443")
	stale := url.Values{"action": {"approve"}, "basis": {sampleForm("b.test:443").Basis}, "keep": {"2"}}
	if _, err := form.decisionOf(stale); statusOf(err) != http.StatusBadRequest {
		t.Errorf("a stale approval: %v", err)
	}
	form.restoreTicks(stale)
	if !form.Rights[0].Kept || form.Tools[1].Kept {
		t.Errorf("stale ticks were restored: %+v", form)
	}

	form.restoreTicks(url.Values{"action": {"approve"}, "basis": {form.Basis}, "keep": {"2"}})
	if form.Rights[0].Kept || form.Tools[0].Kept || !form.Tools[1].Kept {
		t.Errorf("the ticks were not restored: %+v", form)
	}
	if rejection := must(form.decisionOf(url.Values{"action": {"reject"}})); len(rejection.Drop) > 0 {
		t.Errorf("a rejection drops %q", rejection.Drop)
	}
}

func TestAnAdminSecondsOnlyAnothersEndorsement(t *testing.T) {
	endorsements := []registry.Endorsement{{ID: "first", By: "ada"}, {ID: "second", By: "bob"}}
	for user, want := range map[string]string{"ada": "second", "bob": "first", "cy": "first"} {
		if got := endorsementToSecond(endorsements, user); got != want {
			t.Errorf("%s seconds %q, want %q", user, got, want)
		}
	}
	if got := endorsementToSecond(endorsements[:1], "ada"); got != "" {
		t.Errorf("ada seconds her own, %q", got)
	}
}
