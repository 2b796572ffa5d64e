package dynamic

import (
	"slices"
	"testing"

	"vet.invalid/vet/e2e/testenv"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/policy"
)

// BenchmarkSandbox gives the medians for a program that only sleeps, under the default limits.
func BenchmarkSandbox(b *testing.B) {
	for _, kind := range testenv.Walls {
		b.Run(kind.Name, func(b *testing.B) {
			w := openWall(b, kind)
			spec := w.spec("env", "sleep")
			spec.Limits = policy.Default().Limits.ForServer()
			log := &journal{}
			var megabytes, starts, teardowns []float64
			for b.Loop() {
				megabytes = append(megabytes, w.measureMemory(spec, log))
			}
			for _, ending := range log.endings {
				starts = append(starts, sandbox.Milliseconds(ending.Start))
				teardowns = append(teardowns, sandbox.Milliseconds(ending.Teardown))
			}
			b.ReportMetric(median(starts), "start-ms")
			b.ReportMetric(median(teardowns), "teardown-ms")
			b.ReportMetric(median(megabytes), "MB")
			b.ReportMetric(0, "ns/op")
		})
	}
}

func median(values []float64) float64 {
	slices.Sort(values)
	return values[len(values)/2]
}

// measureMemory returns the megabytes of every process that a sandbox adds to the machine.
func (w wall) measureMemory(spec sandbox.Spec, log *journal) float64 {
	before := testenv.Descendants(0)
	running, _ := w.launch(spec, log)
	defer running.Close()
	added := slices.DeleteFunc(testenv.Descendants(0), func(id string) bool { return slices.Contains(before, id) })
	return testenv.Megabytes(added)
}
