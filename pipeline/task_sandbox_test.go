package pipeline

import (
	"strings"
	"testing"

	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/policy"
	"vet.invalid/vet/reports"
)

func TestAWorkerIsHeldToThePolicysSandbox(t *testing.T) {
	strict := policy.Default()
	strict.Sandbox.Minimum = sandbox.OwnKernel
	task := (&Pipeline{Home: Home(t.TempDir()), Policy: strict}).NewTask(Request{Target: "npm:notes"})
	for _, c := range []struct {
		kind      string
		isolation *reports.Isolation
		isTaken   bool
	}{
		{sandbox.GVisor, &reports.Isolation{Strength: sandbox.OwnKernel}, true},
		{"", nil, true},
		{sandbox.Native, &reports.Isolation{Strength: sandbox.SharedKernel}, false},
		{sandbox.Docker, nil, false},
	} {
		report := &reports.Report{Name: "notes", Sandbox: c.kind, Isolation: c.isolation}
		report.Digests.Image = "sha256:" + strings.Repeat("0", 64)
		if err := checkReport(task, report); (err == nil) != c.isTaken {
			t.Errorf("from the sandbox %q: %v", c.kind, err)
		}
	}
}
