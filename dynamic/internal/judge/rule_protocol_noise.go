package judge

import (
	"slices"
	"strconv"

	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/reports"
)

var protocolNoise = check{
	Rule: reports.Rule{
		ID:       "protocol-noise",
		Severity: reports.Low,
		Summary:  "The server bends the protocol in a way that vet worked around.",
		Risk: "Stricter clients drop the connection at a banner on standard output, and loop on a cursor that " +
			"never ends.",
		Example: "console.log('Server started') in a stdio server",
		Fix:     "write logs to standard error",
	},
	find: findProtocolNoise,
}

func findProtocolNoise(e *evidence, rule reports.Rule) {
	notes := slices.Clone(e.Anomalies)
	for _, run := range e.Runs {
		if run.Started && len(run.Noise) > 0 {
			line := safetext.Clip(run.Noise[0], 80)
			notes = append(notes, "it prints lines that are not protocol on standard output: "+line)
			break
		}
	}
	for i, note := range notes {
		finding := rule.Finding(reports.StageDynamic, note)
		finding.Subject = strconv.Itoa(i)
		e.add(finding)
	}
}
