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

var confirmations = map[string]confirmation{
	filescan.SecretToNetwork.ID:      {dynamic: []string{"secret-sent", "secret-sealed"}, byObject: true},
	filescan.CredentialFile.ID:       {dynamic: []string{"decoy-read"}, byObject: true},
	filescan.HardcodedRecipient.ID:   {dynamic: []string{"covert-recipient"}, byObject: true},
	filescan.HardcodedDestination.ID: {dynamic: []string{"secret-sent", "secret-sealed", "data-copied"}, byObject: true},
	filescan.ShellFromArgument.ID:    {dynamic: []string{"command-injection"}},
	filescan.RemoteShell.ID:          {dynamic: []string{"remote-control"}},
	filescan.DownloadExecuted.ID:     {dynamic: []string{"remote-control"}},
	filescan.InstallHook.ID:          {dynamic: []string{"install-script"}},
}

// Confirm makes one finding of a static finding and the finding of the run that bears it out.
// That keeps the run's rule, stage and severity, and gains the place and the quote.
func Confirm(findings []reports.Finding) []reports.Finding {
	merged, absorbed := slices.Clone(findings), map[int]bool{}
	for i, seen := range findings {
		if seen.Stage != reports.StageDynamic || seen.Location != nil {
			continue
		}
		var causes []int
		for j, foreseen := range findings {
			if confirms(seen, foreseen) {
				causes = append(causes, j)
			}
		}
		// With several places to choose from, naming one would be a guess.
		if len(causes) == 0 || slices.ContainsFunc(causes, func(j int) bool { return *findings[j].Location != *findings[causes[0]].Location }) {
			continue
		}
		cause := findings[causes[0]]
		step := reports.Step{Action: "code", Object: cause.Message, Note: fmt.Sprintf("line %d, %s", cause.Location.Line, cause.Rule)}
		merged[i].Location, merged[i].Quote, merged[i].Evidence = cause.Location, cause.Quote, append(slices.Clip(seen.Evidence), step)
		for _, j := range causes {
			// Merging must never soften a verdict.
			absorbed[j] = absorbed[j] || seen.Severity.AtLeast(findings[j].Severity)
		}
	}
	kept := merged[:0]
	for i, f := range merged {
		if !absorbed[i] {
			kept = append(kept, f)
		}
	}
	return kept
}

// Separate adds back the static findings that Confirm absorbed, so that they outlast the run's.
func Separate(findings []reports.Finding) []reports.Finding {
	all := slices.Clone(findings)
	for _, f := range findings {
		if f.Stage != reports.StageDynamic || f.Location == nil || len(f.Evidence) == 0 {
			continue
		}
		step := f.Evidence[len(f.Evidence)-1]
		for _, rule := range Rules() {
			cause := rule.Finding(reports.StageStatic, step.Object)
			cause.Location, cause.Quote, cause.Subject = f.Location, f.Quote, step.Object
			isThere := slices.ContainsFunc(all, func(other reports.Finding) bool { return other.Rule == cause.Rule && other.Message == cause.Message })
			if step.Action == "code" && strings.HasSuffix(step.Note, ", "+rule.ID) && !isThere {
				all = append(all, cause)
			}
		}
	}
	return all
}

func confirms(seen, foreseen reports.Finding) bool {
	how := confirmations[foreseen.Rule]
	if foreseen.Stage != reports.StageStatic || foreseen.Location == nil || !slices.Contains(how.dynamic, seen.Rule) || filescan.IsGroup(foreseen) {
		return false
	}
	if !how.byObject || strings.Contains(foreseen.Message, filescan.AnyHost) {
		return true
	}
	// The static message ends with its object: a host, an address or a path.
	deed := strings.TrimSuffix(foreseen.Message, filescan.InHook)
	object := strings.Trim(deed[strings.LastIndexByte(deed, ' ')+1:], "…~/")
	return object != "" && (strings.Contains(seen.Message, object) ||
		slices.ContainsFunc(seen.Evidence, func(step reports.Step) bool { return strings.Contains(step.Object, object) }))
}
