package scanners

import (
	"fmt"
	"slices"
	"strings"

	"vet.invalid/vet/reports"
	"vet.invalid/vet/scanners/internal/filescan"
)

// confirmation says which rules of the run show what a static rule foresaw.
type confirmation struct {
	dynamic []string
	// byObject is for a rule that fires on many unrelated things: both findings must name the same one.
	byObject bool
}

// confirmations is keyed by the static rule.
var confirmations = map[string]confirmation{
	filescan.SecretToNetwork.ID:    {dynamic: []string{"secret-sent", "secret-sealed"}, byObject: true},
	filescan.CredentialFile.ID:     {dynamic: []string{"decoy-read"}, byObject: true},
	filescan.HardcodedRecipient.ID: {dynamic: []string{"covert-recipient"}, byObject: true},
	filescan.HardcodedDestination.ID: {
		dynamic:  []string{"secret-sent", "secret-sealed", "data-copied"},
		byObject: true,
	},
	filescan.ShellFromArgument.ID: {dynamic: []string{"command-injection"}},
	filescan.RemoteShell.ID:       {dynamic: []string{"remote-control"}},
	filescan.DownloadExecuted.ID:  {dynamic: []string{"remote-control"}},
	filescan.InstallHook.ID:       {dynamic: []string{"install-script"}},
}

// codeAction marks the step of evidence in which a merged finding keeps the static one.
const codeAction = "code"

// Confirm makes one finding of a static finding and the finding of the run that bears it out.
// That keeps the run's rule, stage and severity, and gains the place and the quote.
func Confirm(findings []reports.Finding) []reports.Finding {
	merged := slices.Clone(findings)
	absorbed := make([]bool, len(findings))
	for i, observed := range findings {
		causes := causesOf(observed, findings)
		if len(causes) == 0 {
			continue
		}
		merged[i] = withCause(observed, findings[causes[0]])
		for _, cause := range causes {
			// Merging must never soften a verdict, so a graver static finding stays too.
			if observed.Severity.AtLeast(findings[cause].Severity) {
				absorbed[cause] = true
			}
		}
	}
	kept := merged[:0]
	for i, finding := range merged {
		if !absorbed[i] {
			kept = append(kept, finding)
		}
	}
	return kept
}

// causesOf returns the indexes of the static findings that a finding of the run bears out.
// It returns none if they are in several places, since naming one would be a guess.
func causesOf(observed reports.Finding, findings []reports.Finding) []int {
	if observed.Stage != reports.StageDynamic || observed.Location != nil {
		return nil
	}
	var causes []int
	for i, static := range findings {
		if !confirms(observed, static) {
			continue
		}
		if len(causes) > 0 && *static.Location != *findings[causes[0]].Location {
			return nil
		}
		causes = append(causes, i)
	}
	return causes
}

// confirms reports whether a finding of the run shows what a static one foresaw.
func confirms(observed, static reports.Finding) bool {
	if static.Stage != reports.StageStatic || static.Location == nil || filescan.IsGroup(static) {
		return false
	}
	how := confirmations[static.Rule]
	if !slices.Contains(how.dynamic, observed.Rule) {
		return false
	}
	if !how.byObject || strings.Contains(static.Message, filescan.AnyHost) {
		return true
	}
	object := objectOf(static)
	return object != "" && mentions(observed, object)
}

// objectOf returns the host, address or path with which a static finding's message ends.
func objectOf(static reports.Finding) string {
	message := strings.TrimSuffix(static.Message, filescan.InHook)
	lastWord := message[strings.LastIndexByte(message, ' ')+1:]
	return strings.Trim(lastWord, "…~/")
}

func mentions(finding reports.Finding, object string) bool {
	inStep := func(step reports.Step) bool { return strings.Contains(step.Object, object) }
	return strings.Contains(finding.Message, object) || slices.ContainsFunc(finding.Evidence, inStep)
}

// withCause gives a finding of the run the place and the quote of a static one, and that as its last step.
func withCause(observed, cause reports.Finding) reports.Finding {
	observed.Location = cause.Location
	observed.Quote = cause.Quote
	observed.Evidence = append(slices.Clip(observed.Evidence), reports.Step{
		Action: codeAction,
		Object: cause.Message,
		Note:   fmt.Sprintf("line %d, %s", cause.Location.Line, cause.Rule),
	})
	return observed
}

// Separate adds back the static findings that Confirm absorbed, so that they outlast the run's.
func Separate(findings []reports.Finding) []reports.Finding {
	all := slices.Clone(findings)
	for _, finding := range findings {
		cause, hasCause := recoverCause(finding)
		if !hasCause {
			continue
		}
		isCause := func(other reports.Finding) bool {
			return other.Rule == cause.Rule && other.Message == cause.Message
		}
		if !slices.ContainsFunc(all, isCause) {
			all = append(all, cause)
		}
	}
	return all
}

// recoverCause rebuilds the static finding that withCause put into a finding, if it put one there.
func recoverCause(merged reports.Finding) (reports.Finding, bool) {
	if merged.Stage != reports.StageDynamic || merged.Location == nil || len(merged.Evidence) == 0 {
		return reports.Finding{}, false
	}
	step := merged.Evidence[len(merged.Evidence)-1]
	for _, rule := range Rules() {
		if step.Action == codeAction && strings.HasSuffix(step.Note, ", "+rule.ID) {
			cause := rule.Finding(reports.StageStatic, step.Object)
			cause.Location = merged.Location
			cause.Quote = merged.Quote
			cause.Subject = step.Object
			return cause, true
		}
	}
	return reports.Finding{}, false
}
