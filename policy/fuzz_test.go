package policy

import (
	"testing"

	"vet.invalid/vet/internal/config/strictyaml"
	"vet.invalid/vet/reports"
)

func FuzzPolicy(f *testing.F) {
	f.Add([]byte("reject_at: High\nlimits: {memory: 1GiB, pass: 3d, call: 1s, processes: 20}\nsandbox: {use: gvisor, minimum: own-kernel}\nupdates: {approve_after: 0s}\n"))
	f.Add([]byte("limits: {call: 30000d}\n"))
	f.Add([]byte("limits: {call: ~, memory: null}\n"))
	f.Fuzz(func(t *testing.T, text []byte) {
		p := Default()
		if strictyaml.Decode(text, &p) != nil || p.Validate(nil) != nil {
			return
		}
		const slowestSandbox = 20
		if limits := p.Limits.ForServer(); limits.Time*slowestSandbox < limits.Time || limits.Time <= 0 || limits.MemoryBytes <= 0 || limits.ScratchBytes <= 0 || limits.OutputBytes <= 0 {
			t.Errorf("these limits hold nothing: %+v", limits)
		}
		hostile := &reports.Report{Sandbox: "native", Findings: []reports.Finding{{Rule: "decoy-read", Severity: reports.Critical}}}
		if p.Judge(hostile); hostile.Verdict != reports.Reject {
			t.Errorf("a critical finding gives %s", hostile.Verdict)
		}
	})
}
