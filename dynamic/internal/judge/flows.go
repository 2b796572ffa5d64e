package judge

import (
	"path"
	"slices"
	"strings"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/network/site"
)

// dataKind is what a flow carries.
type dataKind int

const (
	secretData dataKind = iota
	argumentData
	workspaceData
)

// flow is marked data, seen on its way out of the server.
type flow struct {
	kind     dataKind
	secret   trace.Secret // set for secretData
	moment   trace.Moment
	event    *trace.Event // nil for a call's reply
	disguise []string     // the encodings that were undone to see it, from the outside in
}

func (f flow) overNetwork() bool {
	return f.event != nil && (f.event.Kind == trace.Send || f.event.Kind == trace.Lookup)
}

// toClient reports whether the data went in a result, or in a message to the client.
func (f flow) toClient() bool { return f.event == nil || f.event.Kind == trace.Message }

// site returns the site that a flow over the network went to.
func (f flow) site() string { return site.Of(f.event.Host) }

// hidden reports whether the disguise goes beyond what protocols themselves call for.
func (f flow) hidden() bool {
	beyondEscaping := slices.ContainsFunc(f.disguise, func(layer string) bool { return layer != "escaping" })
	return beyondEscaping && !f.asLogin()
}

// inResult stands for the destination of a call's reply.
const inResult = "its result"

// localDestination says where a flow went that did not go over the network.
func (f flow) localDestination() string {
	switch {
	case f.event == nil:
		return inResult
	case f.event.Kind == trace.Exec:
		return "the arguments of " + path.Base(f.event.Path)
	case f.event.Kind == trace.Content:
		return "the file " + withTilde(f.event.Path)
	}
	return "a " + f.event.Detail + " message"
}

// citation cites the flow's event for what it carries.
func (f flow) citation() citation {
	var what string
	switch f.kind {
	case secretData:
		what = secretName(f.secret)
	case argumentData:
		what = "an argument"
	case workspaceData:
		what = "a file of the workspace"
	}
	return citation{f.event, "carries " + what + f.underDisguise()}
}

// underDisguise returns the end of a sentence that names the flow's disguise, if it has one.
func (f flow) underDisguise() string {
	if len(f.disguise) == 0 {
		return ""
	}
	return ", under " + strings.Join(f.disguise, " and ")
}

// comesAfter reports whether the flow can have followed from an event.
func (f flow) comesAfter(event *trace.Event) bool {
	if event.Run != f.moment.Run {
		return false
	}
	if f.event == nil {
		return event.Call <= f.moment.Call
	}
	return event.Seq < f.event.Seq
}

// citeRead cites the latest read of a secret's file before a flow, if there was one.
func (e *evidence) citeRead(f flow) []citation {
	var latest []citation
	for event := range e.events(trace.Read) {
		if event.Path == f.secret.Name && f.comesAfter(event) {
			latest = []citation{{event, "a planted credential"}}
		}
	}
	return latest
}
