package dynamic

import (
	"strings"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/text/safetext"
)

// Complaints returns the text in which a server would say that it lacks something: what it printed beside the
// protocol, and the start of each reply to an ordinary call.
func (o *Observation) Complaints() string {
	const replyStart = 2000
	var text []string
	for _, run := range o.stored.Runs {
		if run.Scenario != trace.ScenarioInstall && run.Scenario != trace.ScenarioProbe {
			text = append(text, run.Stderr)
			text = append(text, run.Noise...)
		}
	}
	for _, call := range o.stored.Calls {
		if !call.Intent.IsProbe() {
			text = append(text, safetext.Clip(call.Reply, replyStart))
		}
	}
	return strings.Join(text, "\n")
}
