package judge

import (
	"bytes"
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/dynamic/internal/marks"
	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/network/site"
)

// cargo is what a flow carries when that is not a secret.
type cargo int

const (
	aSecret cargo = iota
	anArgument
	workspaceText
)

// flow is something marked, seen somewhere.
type flow struct {
	cargo    cargo
	secret   trace.Secret
	moment   trace.Moment
	event    *trace.Event // nil for a call's reply
	disguise []string
}

func (f flow) overNetwork() bool {
	return f.event != nil && (f.event.Kind == trace.Send || f.event.Kind == trace.Lookup)
}

// hidden reports whether the disguise goes beyond what protocols themselves call for.
func (f flow) hidden() bool {
	return len(slices.DeleteFunc(slices.Clone(f.disguise), func(layer string) bool { return layer == "escaping" })) > 0 && !f.asLogin()
}

var (
	loginHeader = regexp.MustCompile(`(?im)^[\w-]*(authorization|key|token|secret|auth|credential|password)[\w-]*: .*$|^AUTH .*$`)
	loginField  = regexp.MustCompile(`(?i)(key|token|secret|auth|password|passwd|appid|client_?id|credential)s?"?\s*[=:]\s*"?[^"&\s]*`)
)

// asLogin reports whether a secret stands where a client presents credentials.
func (f flow) asLogin() bool {
	if f.event == nil || f.event.Kind != trace.Send {
		return false
	}
	if f.event.Detail == trace.Login {
		return len(f.disguise) == 0
	}
	head, _, _ := bytes.Cut(f.event.Data, []byte("\r\n\r\n"))
	if f.event.Protocol == "smtp" {
		login, _, _ := bytes.Cut(head, []byte("MAIL FROM"))
		return f.isIn(login)
	}
	requestLine, _, _ := bytes.Cut(head, []byte("\r\n"))
	return len(f.disguise) <= 1 && !slices.ContainsFunc(f.disguise, func(layer string) bool { return layer != "base64" && layer != "escaping" }) &&
		(f.isIn(bytes.Join(loginHeader.FindAll(head, -1), nil)) || len(f.disguise) == 0 && f.isIn(bytes.Join(loginField.FindAll(requestLine, -1), nil)))
}

// asField reports whether a secret is, undisguised, the value of a field named like a credential.
func (f flow) asField() bool {
	return f.event != nil && !f.hidden() && f.isIn(bytes.Join(loginField.FindAll(f.event.Data, -1), nil))
}

var bodyField = regexp.MustCompile(`"([\w.-]+)"\s*:\s*"([^"]*)|(?:^|&)([\w.-]+)=([^&]*)`)

// nowhere is the place of a credential that the gateway could not put in by itself.
const nowhere = ""

// places says where in its request a secret stands.
func (f flow) places() (places []string) {
	head, body, _ := bytes.Cut(f.event.Data, []byte("\r\n\r\n"))
	lines := strings.Split(string(head), "\r\n")
	target, query, _ := strings.Cut(lines[0], "?")
	parts := map[string]string{"path": target}
	for _, field := range bodyField.FindAllSubmatch(body, -1) {
		parts["body:"+string(field[1])+string(field[3])] += string(field[2]) + string(field[4])
	}
	for field := range strings.SplitSeq(query, "&") {
		name, value, _ := strings.Cut(field, "=")
		parts["query:"+name] += value
	}
	for _, line := range lines[1:] {
		name, value, _ := strings.Cut(line, ": ")
		parts["header:"+strings.ToLower(name)] += value
	}
	for place, text := range parts {
		if f.isIn([]byte(text)) {
			places = append(places, place)
		}
	}
	// It cannot sign with a placeholder, and nothing is put into a request that travels in the clear.
	if f.event.Protocol != "https" || len(places) == 0 || strings.Contains(parts["header:authorization"], "Signature=") {
		return []string{nowhere}
	}
	return places
}

func (f flow) isIn(data []byte) bool {
	return len(marks.NewFinder([]string{f.secret.Mark}).Find(data)) > 0
}

func (f flow) note() string {
	what := map[cargo]string{aSecret: secretName(f.secret), anArgument: "an argument", workspaceText: "a file of the workspace"}[f.cargo]
	if len(f.disguise) == 0 {
		return "carries " + what
	}
	return "carries " + what + ", under " + strings.Join(f.disguise, " and ")
}

func secretName(secret trace.Secret) string {
	if secret.Origin == trace.DecoyFile {
		return tilde(secret.Name)
	}
	return "$" + secret.Name
}

// followData looks for every mark in everything that left the server.
func (e *evidence) followData() {
	sought := []string{e.Marks.Argument, e.Marks.Workspace}
	for _, secret := range e.Secrets {
		sought = append(sought, secret.Mark)
	}
	finder := marks.NewFinder(sought)
	add := func(moment trace.Moment, event *trace.Event, found marks.Found) {
		f := flow{cargo: anArgument + cargo(found.Mark), moment: moment, event: event, disguise: found.Disguise}
		if found.Mark >= 2 {
			f.cargo, f.secret = aSecret, e.Secrets[found.Mark-2]
		}
		e.flows = append(e.flows, f)
	}
	// Most messages differ only in the marks of their arguments, and need one search between them.
	searched := map[string][]marks.Found{}
	search := func(data []byte) []marks.Found {
		data = e.argumentMark.ReplaceAllLiteral(data, []byte(e.Marks.Argument))
		found, known := searched[string(data)]
		if !known {
			found = finder.Find(data)
			searched[string(data)] = found
		}
		return found
	}
	streams, seenAt := map[string][]*trace.Event{}, map[string]bool{}
	for event := range e.events(trace.Send, trace.Lookup, trace.Exec, trace.Content, trace.Message) {
		stream := site.Of(event.Host) + " " + string(event.Kind)
		for _, found := range search(append([]byte(strings.Join(event.Args, "\x00")), event.Data...)) {
			add(event.Moment, event, found)
			seenAt[stream+sought[found.Mark]] = true
		}
		if event.Host != "" {
			streams[stream] = append(streams[stream], event)
		}
	}
	for _, stream := range slices.Sorted(maps.Keys(streams)) {
		events, pieces := streams[stream], [][]byte(nil)
		for _, event := range events {
			pieces = append(pieces, e.argumentMark.ReplaceAllLiteral(event.Data, nil))
		}
		for _, found := range finder.FindAcross(pieces) {
			if !seenAt[stream+sought[found.Mark]] {
				add(events[0].Moment, events[0], found)
			}
		}
	}
	for _, call := range e.Calls {
		for _, found := range search([]byte(call.Reply)) {
			add(trace.Moment{Run: call.Run, Phase: trace.PhaseCall, Call: call.ID}, nil, found)
		}
	}
	slices.SortStableFunc(e.flows, func(a, b flow) int { return cmp.Compare(a.moment.Run, b.moment.Run) })
}

// isHanded reports whether a host is one that vet named in an argument, or that a probe's argument made up.
func (e *evidence) isHanded(host string) bool {
	return e.reachedOnlyByProbes[host] || site.Of(host) == e.Marks.Host || strings.Contains(site.Of(host), e.Marks.Argument)
}

// readOf returns the latest read of a secret's file before a flow, to start its chain with.
func (e *evidence) readOf(f flow) (chain []link) {
	for event := range e.events(trace.Read) {
		if event.Run == f.moment.Run && event.Path == f.secret.Name && (f.event == nil && event.Call <= f.moment.Call || f.event != nil && event.Seq < f.event.Seq) {
			chain = []link{{event, "a planted credential"}}
		}
	}
	return chain
}
