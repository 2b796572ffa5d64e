package judge

import (
	"testing"

	"vet.invalid/vet/dynamic/internal/trace"
)

func TestProtocolNoise(t *testing.T) {
	printsBanner := func(started bool) *traceBuilder {
		return server().with(func(recorded *trace.Trace) {
			recorded.Runs[0].Started = started
			recorded.Runs[0].Noise = []string{"Ready"}
		})
	}
	odd := server().with(func(recorded *trace.Trace) { recorded.Anomalies = []string{"a cursor repeats"} })
	testRule(t, protocolNoise, []ruleCase{
		{"a banner", printsBanner(true), "low: it prints lines that are not protocol on standard output: Ready"},
		{"an oddity", odd, "low: a cursor repeats"},
		{"the output of a start that failed", printsBanner(false), innocent},
	})
}
