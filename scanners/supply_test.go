package scanners

import (
	"slices"
	"testing"
	"time"

	"vet.invalid/vet/reports"
)

func TestUncheckedEcosystems(t *testing.T) {
	updated := map[string]time.Time{reports.Npm: time.Now(), reports.PyPI: time.Date(2020, 1, 2, 0, 0, 0, 0, time.UTC)}
	for ecosystem, want := range map[string][]string{
		reports.Npm:  nil,
		reports.PyPI: {"advisories since 2020-01-02: the database for PyPI is stale (vet db update)"},
		reports.Go:   {"known malware and vulnerabilities: there is no advisory database for Go (vet db update)"},
	} {
		got := uncheckedEcosystems([]reports.Package{{Ecosystem: ecosystem}}, updated, time.Hour)
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q", ecosystem, got)
		}
	}
}
