package changes

import (
	"slices"
	"testing"

	"vet.invalid/vet/reports"
)

func TestALabelThatChangesAddsRisk(t *testing.T) {
	with := func(outcome reports.Outcome, given ...string) *reports.Report {
		report := &reports.Report{Labels: map[string][]string{"search": given}}
		report.Coverage.PerTool = []reports.ToolCoverage{{Name: "search", Outcome: outcome}}
		return report
	}
	const (
		gained = `"search": now labelled sends`
		lost   = `"search": no longer labelled private`
	)
	old := with(reports.ToolSucceeded, "private")
	for _, c := range []struct {
		name           string
		old, now       *reports.Report
		update, rescan []string
	}{
		{"the same", old, old, nil, nil},
		{"a first set", &reports.Report{}, old, nil, nil},
		{"another", old, with(reports.ToolSucceeded, "sends"), []string{gained, lost}, []string{gained}},
		{"not exercised", old, with(reports.ToolNoAnswer, "private", "sends"), []string{gained}, nil},
	} {
		riskyLabels := func(changes []reports.Change) (messages []string) {
			for _, change := range changes {
				if change.Kind == "label" && change.Risk {
					messages = append(messages, change.Message)
				}
			}
			return messages
		}
		if got := riskyLabels(Between(c.old, c.now).Changes); !slices.Equal(got, c.update) {
			t.Errorf("%s, in an update: got %q", c.name, got)
		}
		if got := riskyLabels(InAnotherRun(c.old, c.now)); !slices.Equal(got, c.rescan) {
			t.Errorf("%s, in a re-scan: got %q", c.name, got)
		}
	}
}
