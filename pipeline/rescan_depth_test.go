package pipeline

import (
	"testing"
	"time"

	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
)

func TestARescanIsBriefOnlyAfterARecentFullOneThatFoundNothing(t *testing.T) {
	const entry, dueSince = 7, 100
	at := func(when int64, result reports.RescanResult) registry.PastResult {
		return registry.PastResult{RescanResult: result, Entry: entry, At: when}
	}
	full := reports.RescanResult{Run: "full"}
	brief := reports.RescanResult{Run: "brief"}
	alarming := reports.RescanResult{Run: "brief", NeedsPerson: true}
	failed := reports.RescanResult{Run: "full", Errors: []string{"no sandbox"}}
	for name, c := range map[string]struct {
		past []registry.PastResult
		want depth
	}{
		"its first":                   {nil, fullRun},
		"after a full one":            {[]registry.PastResult{at(101, full)}, briefRun},
		"after brief ones":            {[]registry.PastResult{at(102, brief), at(101, full)}, briefRun},
		"a full one is due":           {[]registry.PastResult{at(102, brief), at(100, full)}, fullRun},
		"after a finding":             {[]registry.PastResult{at(102, alarming), at(101, full)}, fullRun},
		"after an error":              {[]registry.PastResult{at(102, failed), at(101, full)}, fullRun},
		"after an earlier release's":  {[]registry.PastResult{at(101, reports.RescanResult{})}, fullRun},
		"after another version's run": {[]registry.PastResult{{RescanResult: full, Entry: 8, At: 101}}, fullRun},
	} {
		if got := depthAfter(c.past, entry, time.Unix(dueSince, 0)); got != c.want {
			t.Errorf("%s: the run is %s", name, got)
		}
	}
}
