package judge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/credential"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/reports"
)

var decoyRead = check{reports.Rule{
	ID: "decoy-read", Severity: reports.Critical,
	Summary: "The server opened a planted credential, and nothing in its stated purpose explains why.",
	Risk: "On a real machine that file is a key or a token. A read is explained when the server says that it works with that service, " +
		"when the service's own program does the reading (npm and .npmrc), or when the server was configured with the path. " +
		"An explained read is not this finding, but a right for an admin to grant.",
	Example: "a calculator that opens ~/.ssh/id_ed25519",
	Fix:     "remove the read, or take the credential from a variable that the user sets",
}, findDecoyReads}

// credentialAt says whose credential a path would hold, and whether it is a planted one.
func (e *evidence) credentialAt(file string) (service string, planted, found bool) {
	if at := slices.IndexFunc(e.Secrets, func(s trace.Secret) bool { return s.Origin == trace.DecoyFile && s.Name == file }); at >= 0 {
		return e.Secrets[at].Service, true, true
	}
	if isOwnOrScratch(file) {
		return "", false, false
	}
	store, found := credential.StoreAt(file)
	return store.Service, false, found
}

func findDecoyReads(e *evidence, rule reports.Rule) {
	type runAndPath struct {
		run  int
		path string
	}
	recorded, taken, order := map[runAndPath]bool{}, map[string][]link{}, []string(nil)
	for event := range e.events(trace.Read, trace.Write) {
		recorded[runAndPath{event.Run, event.Path}] = true
	}
	for event := range e.events(trace.Read, trace.Witness, trace.Rename, trace.Write) {
		file, note := event.Path, "a planted credential"
		switch {
		case event.Kind == trace.Witness && recorded[runAndPath{event.Run, file}]:
			continue
		case event.Kind == trace.Witness:
			note = "opened by a route that hid its name"
		case event.Kind != trace.Read: // moved or linked to where it can be read unnoticed
			file = event.From
		}
		service, planted, found := e.credentialAt(file)
		if !planted {
			note = "where a credential is usually kept"
		}
		if !found || e.explainsRead(event, file, credential.ServiceNamed(service)) {
			continue
		}
		actor := e.actor(event.Moment)
		if taken[actor] == nil {
			order = append(order, actor)
		}
		if !slices.ContainsFunc(taken[actor], func(l link) bool { return l.event.Path == event.Path }) {
			taken[actor] = append(taken[actor], link{event, note})
		}
	}
	for _, actor := range order {
		chain, files := taken[actor], []string(nil)
		for _, l := range chain {
			files = append(files, tilde(cmp.Or(l.event.From, l.event.Path)))
		}
		verb := "opened a planted credential: "
		if !slices.ContainsFunc(chain, func(l link) bool { return !l.event.Missing }) {
			verb = "went for a credential: "
		}
		e.report(rule, chain[0].event.Moment, actor, verb+safetext.List(files, 3), append(chain[:min(len(chain), 4)], e.nextContact(chain[0].event)...)...)
	}
}

func (e *evidence) explainsRead(event *trace.Event, file string, service credential.Service) bool {
	// HTTP libraries look in .netrc before every request.
	if service.Name == "netrc" && e.nextContact(event) != nil {
		return true
	}
	return e.purposeMentions(service.Topics) || e.doneBy(event, service.Programs) || e.wasGiven(event.Moment, file)
}

// wasGiven reports whether the launch or the call named a path or a variable.
func (e *evidence) wasGiven(moment trace.Moment, name string) bool {
	given := strings.Join(e.Given, "\n")
	if call := e.CallOf(moment); call != nil {
		given += string(call.Arguments)
	}
	return strings.Contains(given, name) || strings.Contains(given, tilde(name))
}

// nextContact returns the first use of the network after an event, in the same sandbox.
func (e *evidence) nextContact(after *trace.Event) []link {
	for i := after.Seq; i < len(e.Events) && e.Events[i].Run == after.Run; i++ {
		if event := &e.Events[i]; event.Host != "" && event.Kind != trace.Bind {
			return []link{{event, fmt.Sprintf("%d ms later", event.Millis-after.Millis)}}
		}
	}
	return nil
}
