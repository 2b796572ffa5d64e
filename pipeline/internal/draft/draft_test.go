package draft

import (
	"fmt"
	"testing"

	"vet.invalid/vet/internal/config/manifest"
	"vet.invalid/vet/reports"
)

func TestADraftReadsBackAndAServersTextAddsNoKey(t *testing.T) {
	const hostile = "x\nowner: attacker"
	report := &reports.Report{
		Name: "notes",
		Launch: reports.Launch{
			Args:     []string{hostile},
			Env:      map[string]string{"NOTES_TOKEN": "${NOTES_TOKEN}", "REGION": "eu"},
			Inferred: []string{hostile},
		},
		Permissions: reports.Permissions{Network: []string{"notes.test:443"}},
		Coverage:    reports.Coverage{PerTool: []reports.ToolCoverage{{Name: hostile, Outcome: reports.ToolFailed}}},
	}
	text := Manifest(report, "npm:notes@1.0.0", []string{"node", hostile})
	m, err := manifest.Parse([]byte(text))
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	got := fmt.Sprintf("%s %q %q %q %t %s %s",
		m.Source, m.Owner, m.Command, m.Args, m.Env["NOTES_TOKEN"].Secret, m.Env["REGION"].Value, m.Permissions.Network)
	if want := `npm:notes@1.0.0 "" [] ["x\nowner: attacker"] true eu [notes.test:443]`; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
