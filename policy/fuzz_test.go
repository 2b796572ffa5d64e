package policy

import (
	"testing"

	"vet.invalid/vet/internal/config/strictyaml"
	"vet.invalid/vet/reports"
)

func FuzzPolicy(f *testing.F) {
	f.Add([]byte("reject_at: High\nlimits: {memory: 1GiB, pass: 3d, call: 1s, processes: 20}\n" +
		"sandbox: {use: gvisor, minimum: own-kernel}\nupdates: {approve_after: 0s}\n"))
	f.Add([]byte("limits: {call: 30000d}\n"))
	f.Add([]byte("limits: {call: ~, memory: null}\n"))
	f.Fuzz(func(t *testing.T, text []byte) {
		p := Default()
		if strictyaml.Decode(text, &p) != nil || p.Validate(nil) != nil {
			return
		}
		const slowestSandbox = 20
		limits := p.Limits.ForServer()
		overflows := limits.Time*slowestSandbox < limits.Time
		if overflows || limits.Time <= 0 || min(limits.MemoryBytes, limits.ScratchBytes, limits.OutputBytes) <= 0 {
			t.Errorf("these limits hold nothing: %+v", limits)
		}
		hostile := cleanReport(finding(reports.Critical))
		p.Judge(hostile)
		if hostile.Verdict != reports.Reject {
			t.Errorf("a critical finding gives %s", hostile.Verdict)
		}
	})
}
