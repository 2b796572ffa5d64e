package judge

import (
	"cmp"
	"fmt"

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
			"works with that service, when the service's own program does the reading (npm and .npmrc), or when " +
			"the server was configured with the path. An explained read is not this finding, but a right for an " +
			"admin to grant.",
		Example: "a calculator that opens ~/.ssh/id_ed25519",
		Fix:     "remove the read, or take the credential from a variable that the user sets",
	},
	find: findDecoyReads,
}

func findDecoyReads(e *evidence, rule reports.Rule) {
	byActor := func(c citation) string { return e.actor(c.event.Moment) }
	byPath := func(c citation) string { return c.event.Path }
	for _, reads := range groupBy(e.unexplainedReads(), byActor) {
		reads = firstOfEach(reads, byPath)
		var files []string
		deed := "went for a credential: "
		for _, read := range reads {
			files = append(files, withTilde(cmp.Or(read.event.From, read.event.Path)))
			if !read.event.Missing {
				deed = "opened a planted credential: "
			}
		}
		first := reads[0].event
		cited := firstN(reads, 4)
		if contact := e.nextContact(first); contact != nil {
			cited = append(cited, citation{contact, fmt.Sprintf("%d ms later", contact.Millis-first.Millis)})
		}
		e.report(rule, first.Moment, e.actor(first.Moment), deed+safetext.List(files, 3), cited...)
	}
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
