package dynamic

import (
	"bufio"
	"slices"
	"testing"
	"time"

	"vet.invalid/vet/dynamic/internal/box"
	"vet.invalid/vet/e2e/testenv"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/policy"
)

// BenchmarkSandbox gives the medians for a program that only sleeps, under the default limits.
func BenchmarkSandbox(b *testing.B) {
	for _, kind := range testenv.Walls {
		b.Run(kind.Name, func(b *testing.B) {
			w, log := openWall(b, kind), &journal{}
			spec := w.spec("env", "sleep")
			spec.Limits = policy.Default().Limits.ForServer()
			var memory []float64
			for b.Loop() {
				memory = append(memory, w.holdBriefly(spec, log))
			}
			median := func(of func(sandbox.Ending) time.Duration) float64 {
				slices.SortFunc(log.endings, func(a, b sandbox.Ending) int { return int(of(a) - of(b)) })
				return sandbox.Milliseconds(of(log.endings[len(log.endings)/2]))
			}
			slices.Sort(memory)
			b.ReportMetric(median(func(e sandbox.Ending) time.Duration { return e.Start }), "start-ms")
			b.ReportMetric(median(func(e sandbox.Ending) time.Duration { return e.Teardown }), "teardown-ms")
			b.ReportMetric(memory[len(memory)/2], "MB")
			b.ReportMetric(0, "ns/op")
		})
	}
}

// holdBriefly returns the megabytes of every process that the sandbox added to the machine.
func (w wall) holdBriefly(spec sandbox.Spec, log *journal) float64 {
	before := testenv.Descendants(0)
	held, err := w.engine.Create(w.Context(), spec, box.Mode{}, log)
	if err == nil {
		defer held.Close()
		err = held.Launch(box.Watch{})
	}
	if err != nil {
		w.Fatal(err)
	}
	_, output := held.Stdio()
	_, _ = bufio.NewReader(output).ReadString('\f')
	return testenv.Megabytes(slices.DeleteFunc(testenv.Descendants(0), func(id string) bool { return slices.Contains(before, id) }))
}
