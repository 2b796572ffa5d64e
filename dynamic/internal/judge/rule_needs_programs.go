package judge

import (
	"path"
	"slices"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/reports"
)

var needsPrograms = check{
	Rule: reports.Rule{
		ID:       "needs-programs",
		Severity: reports.Medium,
		Summary:  "The server starts programs that are not its own.",
		Risk:     "Each program has all the server's rights. A * means that the caller chooses the command.",
		Example:  "git, for a server that shows a repository's history",
		Fix:      "check that each program belongs to the server's purpose",
	},
	find: findProgramRights,
}

func findProgramRights(e *evidence, rule reports.Rule) {
	var needs []need
	for event := range e.events(trace.Exec) {
		isOwn := within(event.Path, sandbox.App) && !event.Missing || event.Path == "/proc/self/exe"
		if e.inOrdinaryUse(event) && !isOwn && !e.isLauncher(event) {
			needs = append(needs, need{e.generalise(path.Base(event.Path)), event})
		}
	}
	needs = firstNeeds(needs)
	e.rights.Exec = rightsFor(needs, slices.Concat(e.rights.Exec, e.declared.Asked.Exec))

	switch {
	case slices.Contains(e.rights.Exec, anyProgram):
		e.reportNeeds(rule, []string{"to run whatever command the caller gives"}, needs)
	case len(e.rights.Exec) > 0:
		e.reportNeeds(rule, []string{"to run " + safetext.List(e.rights.Exec, 6)}, needs)
	}
}
