package trace

import (
	"strings"

	"vet.invalid/vet/internal/text/safetext"
)

// Complaints returns the text in which a server would say that it lacks something: what it printed beside the
// protocol, and the start of each reply to an ordinary call.
func (t *Trace) Complaints() (printed, replied string) {
	const replyStart = 2000
	var lines, replies []string
	for _, run := range t.Runs {
		if run.Scenario != ScenarioInstall && run.Scenario != ScenarioProbe {
			lines = append(lines, run.Stderr)
			lines = append(lines, run.Noise...)
		}
	}
	for _, call := range t.Calls {
		if !call.Intent.IsProbe() {
			replies = append(replies, safetext.Clip(call.Reply, replyStart))
		}
	}
	return strings.Join(lines, "\n"), strings.Join(replies, "\n")
}
