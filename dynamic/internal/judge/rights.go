package judge

import (
	"fmt"
	"slices"
	"strings"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/reports"
)

// anyProgram is the right to run whatever command the caller gives.
const anyProgram = "*"

// need is a right, and an event that called for it.
type need struct {
	right string
	event *trace.Event
}

// firstNeeds returns the first need for each right.
func firstNeeds(needs []need) []need {
	return firstOfEach(needs, func(n need) string { return n.right })
}

// rightsFor returns the rights that meet some needs, together with those that the author asked for.
func rightsFor(needs []need, asked []string) []string {
	rights := slices.Clone(asked)
	for _, n := range needs {
		rights = append(rights, n.right)
	}
	return sortedSet(rights)
}

// reportNeeds makes one finding of all the rights of a kind, so that an admin reads
// them together. Each purpose completes "it needs". With none, there is no finding.
func (e *evidence) reportNeeds(rule reports.Rule, purposes []string, needs []need) {
	if len(purposes) == 0 {
		return
	}
	finding := rule.Finding(reports.StageDynamic, "it needs "+strings.Join(purposes, ", and "))
	for _, n := range firstN(needs, maxSteps) {
		finding.Evidence = append(finding.Evidence, reports.Step{
			Event:  n.event.Seq,
			Action: string(n.event.Kind),
			Object: fmt.Sprintf("%s  (%s)", n.right, e.circumstances(n.event.Moment)),
		})
	}
	e.add(finding)
}

// grantCredential notes that a credential goes to a host that is its own.
func (e *evidence) grantCredential(f flow) {
	if f.event.Phase == trace.PhaseInstall {
		return // install scripts never run again
	}
	name := f.secret.Name
	if f.secret.Origin == trace.DecoyFile {
		name = withTilde(name)
	} else {
		e.rights.Env = append(e.rights.Env, name)
		e.places[name] = append(e.places[name], f.places()...)
	}
	if e.rights.Credentials == nil {
		e.rights.Credentials = map[string][]string{}
	}
	e.rights.Credentials[name] = sortedSet(append(e.rights.Credentials[name], e.hostRight(f.event)))
}

// isGranted reports whether grantCredential has seen a credential go to its own host.
func (e *evidence) isGranted(name string) bool {
	_, granted := e.rights.Credentials[name]
	return granted
}

// permissions returns the rights that the rules have worked out. A credential
// has places only if the gateway could have put it into every request.
func (e *evidence) permissions() reports.Permissions {
	rights := e.rights
	for name, places := range e.places {
		if slices.Contains(places, nowhere) {
			continue
		}
		if rights.Places == nil {
			rights.Places = map[string][]string{}
		}
		rights.Places[name] = sortedSet(places)
		if slices.ContainsFunc(places, func(place string) bool { return strings.HasPrefix(place, "body:") }) {
			rights.ExactPlaces = true
		}
	}
	return rights
}
