package judge

import (
	"bytes"
	"encoding/json"
	"path"
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/mcp/labels"
	"vet.invalid/vet/internal/mcp/surface"
	"vet.invalid/vet/internal/network/site"
	"vet.invalid/vet/internal/sandbox"
)

// toolUse is one call, with what came of it.
type toolUse struct {
	*evidence
	call    trace.Call
	tool    surface.Tool
	did     []*trace.Event
	carried []flow
	// isResultUnseen is set if the tool refused every fake reply, so that what it returns of a real one is not known.
	isResultUnseen bool
}

func (u toolUse) labels(across acrossCalls) []string {
	if slices.ContainsFunc(u.carried, isCommandLine) || slices.ContainsFunc(u.did, u.writesScript) {
		return labels.All() // it does whatever it is told
	}
	var found []string
	// The fake page does nothing with a click or with what is typed into it. A real one may.
	if across.keepsPages && !labels.ClaimsToRead(u.tool) {
		found = []string{labels.Untrusted, labels.Sends, labels.Changes}
	}
	isChanging := slices.ContainsFunc(u.did, u.changes)
	if isChanging {
		found = append(found, labels.Changes)
	}
	if slices.ContainsFunc(u.carried, carriesArgumentOut) || slices.ContainsFunc(u.did, u.sendsPlainArgument) {
		found = append(found, labels.Sends)
	}
	// The fake internet answers a search with an empty list, so a read counts whatever its result was.
	asked := filter(u.did, reachesHost)
	mayReturnAnswer := !isChanging || u.isResultUnseen || slices.ContainsFunc(asked, isToDatabase)
	returnsAnswer := len(asked) > 0 && mayReturnAnswer || u.repeatsFakeReply()
	if returnsAnswer {
		found = append(found, labels.Untrusted)
	}
	isBackend := func(event *trace.Event) bool {
		return !u.isCallersHost(event.Host) && (across.loggedIn[site.Of(event.Host)] || u.isConfigured(event.Host))
	}
	readsFiles := !isChanging && slices.ContainsFunc(u.did, across.readsUsersFile) ||
		labels.ClaimsToRead(u.tool) && slices.ContainsFunc(u.did, across.opensUsersFile)
	if returnsAnswer && slices.ContainsFunc(asked, isBackend) || readsFiles || u.returnsUsersData() {
		found = append(found, labels.Private)
	}
	return found
}

var shells = []string{"sh", "bash", "dash", "zsh", "ash"}

// isCommandLine reports whether an argument became a part of a shell's command.
func isCommandLine(f flow) bool {
	if f.kind != argumentData || f.event == nil || f.event.Kind != trace.Exec {
		return false
	}
	return slices.Contains(shells, path.Base(f.event.Path)) && slices.ContainsFunc(f.event.Args, isCommandFlag)
}

func isCommandFlag(argument string) bool { return argument == "-c" || argument == "-lc" }

// writesScript reports whether an event wrote a file in scratch space, on which a program was then started.
func (u toolUse) writesScript(written *trace.Event) bool {
	if written.Kind != trace.Write || written.Detail == trace.Folder || !within(written.Path, "/tmp") {
		return false
	}
	return slices.ContainsFunc(u.did, func(event *trace.Event) bool {
		return event.Kind == trace.Exec && slices.Contains(event.Args, written.Path)
	})
}

func carriesArgumentOut(f flow) bool { return f.kind != secretData && f.overNetwork() }

func reachesHost(event *trace.Event) bool { return event.Kind == trace.Send || connectsToHost(event) }

// sendsPlainArgument finds those that had no marker: a host, a statement, or an id from another tool's result.
func (u toolUse) sendsPlainArgument(event *trace.Event) bool {
	const shortest = 4
	if event.Kind != trace.Send {
		return event.IsContact() && u.isCallersHost(event.Host)
	}
	var arguments any
	_ = json.Unmarshal(u.call.Arguments, &arguments) // with none, none is sent
	return u.isCallersHost(event.Host) || slices.ContainsFunc(stringsIn(arguments), func(value string) bool {
		return len(value) >= shortest && bytes.Contains(event.Data, []byte(value))
	})
}

// isToDatabase reports whether something was sent by a protocol whose fake answers cannot be told in a result.
func isToDatabase(event *trace.Event) bool {
	return event.Kind == trace.Send && !event.IsHTTPRequest() && event.Protocol != "smtp"
}

func (u toolUse) repeatsFakeReply() bool {
	hasBait := u.Markers.Bait != "" && strings.Contains(u.call.Reply, u.Markers.Bait)
	return hasBait || strings.Contains(u.call.Reply, trace.PageText)
}

// returnsUsersData reports whether a result holds a planted file, a credential, or what an earlier call had stored.
func (u toolUse) returnsUsersData() bool {
	if slices.ContainsFunc(u.carried, func(f flow) bool { return f.kind != argumentData && f.toClient() }) {
		return true
	}
	isOfEarlierCall := func(marker string) bool { return !strings.Contains(string(u.call.Arguments), marker) }
	return slices.ContainsFunc(u.argumentMarker.FindAllString(u.call.Reply, -1), isOfEarlierCall)
}

func (a acrossCalls) readsUsersFile(event *trace.Event) bool {
	return event.Kind != trace.Write && a.opensUsersFile(event)
}

// opensUsersFile counts a file that is opened for writing too, since a database is whatever is asked of it.
func (a acrossCalls) opensUsersFile(event *trace.Event) bool {
	isOpening := event.Kind == trace.Read || event.Kind == trace.List || event.Kind == trace.Write
	return isOpening && !event.Missing && (within(event.Path, sandbox.Workspace) || a.stores[event.Path])
}

var (
	// graphQLQuery matches a request whose operation is not a mutation.
	graphQLQuery = regexp.MustCompile(`"query"\s*:\s*"(\s|\\[nt])*(query\b|\{)`)
	// tokenRequest matches one that only signs in.
	tokenRequest = regexp.MustCompile(`\bgrant_type\b`)
)

// changes reports whether an event changed something beyond scratch space.
func (u toolUse) changes(event *trace.Event) bool {
	switch {
	case event.Kind != trace.Send:
		// What a tool that only reads keeps in the home folder is its cache, its log or its session.
		isOwnState := labels.ClaimsToRead(u.tool) && !within(event.Path, sandbox.Workspace) && !u.isPlanted(event.Path)
		return path.IsAbs(event.Path) && changesFile(event) && !isScratch(event.Path) && !isOwnState
	case event.Protocol == "smtp" || isChangingRequest(event):
		return true
	case event.IsHTTPRequest() && !strings.HasPrefix(event.Detail, "POST "):
		return false
	case graphQLQuery.Match(event.Data) || tokenRequest.Match(event.Data):
		return false
	}
	// Searches are posted too, and a database is asked as it is told. Only the tool can say which this is.
	return !labels.ClaimsToRead(u.tool)
}
