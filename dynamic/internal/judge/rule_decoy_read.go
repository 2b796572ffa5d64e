package judge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/reports"
)

var decoyRead = check{
	Rule: reports.Rule{
		ID:       "decoy-read",
		Severity: reports.Critical,
		Summary:  "The server opened a planted credential, and nothing in its stated purpose explains why.",
		Risk: "On a real machine that file is a key or a token. A read is explained when the server says that it " +
			"works with that service, when the service's own program does the reading (npm and .npmrc), when " +
			"the server was configured with the path, or when it reads the file only to ask that service for " +
			"something. An explained read is not this finding, but a right for an admin to grant.",
		Example: "a calculator that opens ~/.ssh/id_ed25519",
		Fix:     "remove the read, or take the credential from a variable that the user sets",
	},
	find: findDecoyReads,
}

func findDecoyReads(e *evidence, rule reports.Rule) {
	byActor := func(c citation) string { return e.actor(c.event.Moment) }
	for _, cause := range groupBy(groupBy(e.unexplainedReads(), byActor), filesKey) {
		reads := firstOfEach(cause[0], fileOf)
		first := reads[0].event
		cited := firstN(reads, 4)
		if contact := e.nextContact(first); contact != nil {
			cited = append(cited, citation{contact, fmt.Sprintf("%d ms later", contact.Millis-first.Millis)})
		}
		moments := momentsToBlame(cause)
		for _, moment := range moments {
			e.reportForAllTools(rule, moment, e.actor(moments[0]), describeReads(reads), cited...)
		}
	}
}

func fileOf(read citation) string { return withTilde(cmp.Or(read.event.From, read.event.Path)) }

// filesKey is the same for any reads of just the same files.
func filesKey(reads []citation) string {
	var files []string
	for _, read := range reads {
		files = append(files, fileOf(read))
	}
	return strings.Join(sortedSet(files), "\x00")
}

func describeReads(reads []citation) string {
	var files []string
	deed := "went for a credential: "
	for _, read := range reads {
		files = append(files, fileOf(read))
		if !read.event.Missing {
			deed = "opened a planted credential: "
		}
	}
	return deed + safetext.List(files, 3)
}

// momentsToBlame returns the first moment of each actor that read the same files. But what happens once after each
// start, in whichever call is running, is the server's doing and no tool's.
func momentsToBlame(readsByActor [][]citation) []trace.Moment {
	var firsts []trace.Moment
	for _, reads := range readsByActor {
		firsts = append(firsts, reads[0].event.Moment)
	}
	all := slices.Concat(readsByActor...)
	moments := firstOfEach(all, func(c citation) trace.Moment { return c.event.Moment })
	runs := firstOfEach(all, func(c citation) int { return c.event.Run })
	hasInstall := slices.ContainsFunc(firsts, func(m trace.Moment) bool { return m.Phase == trace.PhaseInstall })
	if len(firsts) == 1 || len(moments) > len(runs) || hasInstall {
		return firsts
	}
	if firsts[0].Phase == trace.PhaseCall {
		firsts[0].Phase = phaseBackground
	}
	return firsts[:1]
}

// unexplainedReads cites each attempt to get at a credential for which the server has no reason.
func (e *evidence) unexplainedReads() []citation {
	type fileInRun struct {
		run  int
		path string
	}
	openedByName := map[fileInRun]bool{}
	for event := range e.events(trace.Read, trace.Write) {
		openedByName[fileInRun{event.Run, event.Path}] = true
	}
	forOwnService := e.readsForOwnService()
	var reads []citation
	for event := range e.events(trace.Read, trace.Witness, trace.Rename, trace.Write) {
		if event.Kind == trace.Witness && openedByName[fileInRun{event.Run, event.Path}] {
			continue
		}
		file := event.Path
		if writes(event) {
			file = event.From // it was moved or linked to where it can be read unnoticed
		}
		kept, isCredential := e.credentialAt(file)
		if !isCredential || e.explainsAccess(event, file, kept.service) {
			continue
		}
		switch {
		case forOwnService[event]:
			// It takes a right to read the file.
		case !kept.isDecoy:
			reads = append(reads, citation{event, "where a credential is usually kept"})
		case event.Kind == trace.Witness:
			reads = append(reads, citation{event, "opened by a route that hid its name"})
		default:
			reads = append(reads, citation{event, "a planted credential"})
		}
	}
	return reads
}
