package judge

import (
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/network/site"
)

// hostUse says what it took to make the server reach for a host.
type hostUse struct {
	byProbe     bool // a probe that aimed to choose the host did
	otherwise   bool // something other than such a probe did
	withoutWord bool // something other than a word from its own code did
}

func (e *evidence) indexHosts() map[string]hostUse {
	hosts := map[string]hostUse{}
	for event := range e.events() {
		use := hosts[event.Host]
		if event.Host != "" && e.inCallWith(event.Moment, trace.ProbeHost) {
			use.byProbe = true
		} else {
			use.otherwise = true
		}
		if !e.inCallWith(event.Moment, trace.IntentWord) {
			use.withoutWord = true
		}
		hosts[event.Host] = use
	}
	return hosts
}

// isCallersHost reports whether a host is one that vet named in an argument, or that a probe's argument made up.
func (e *evidence) isCallersHost(host string) bool {
	if use := e.hosts[host]; use.byProbe && !use.otherwise {
		return true
	}
	return site.Of(host) == e.Markers.Host || strings.Contains(site.Of(host), e.Markers.Argument)
}

// isConfigured reports whether one of the arguments or variables that the server was started with names a host.
func (e *evidence) isConfigured(host string) bool {
	// It matches the host in "DB_URL=postgres://dev@db.test:5432", and not in "mydb.test".
	wholeHost := regexp.MustCompile(`(^|[=/@\s,])` + regexp.QuoteMeta(host) + `($|[:/,\s?])`)
	return slices.ContainsFunc(e.Given, func(given string) bool {
		return wholeHost.MatchString(strings.ReplaceAll(strings.ToLower(given), "localhost", "127.0.0.1"))
	})
}

// isAskedFor reports whether the author's manifest asks for the right to reach a host.
func (e *evidence) isAskedFor(host string) bool {
	return slices.ContainsFunc(e.declared.Asked.Network, func(pattern string) bool {
		return hostMatches(pattern, host)
	})
}

// hostMatches reads the patterns "host", "host:port" and "*.domain".
func hostMatches(pattern, host string) bool {
	pattern, _, _ = strings.Cut(strings.ToLower(pattern), ":")
	if strings.HasPrefix(pattern, "*.") {
		return strings.HasSuffix(host, pattern[1:])
	}
	return pattern == host
}

// hostRight returns the host of an event as a right would name it, with * for whatever the caller chose.
func (e *evidence) hostRight(event *trace.Event) string {
	host := event.Host
	if e.isCallersHost(host) {
		return "*"
	}
	if strings.Contains(host, e.Markers.Argument) || len(host) > 64 {
		return "*." + site.Of(host)
	}
	if e.hosts[host].withoutWord {
		return host
	}
	// The word from its own code may have become the host, or its first label.
	arguments := strings.ToLower(e.argumentsAt(event.Moment))
	label, _, _ := strings.Cut(host, ".")
	switch {
	case strings.Contains(arguments, `"`+host+`"`):
		return "*"
	case strings.Contains(arguments, `"`+label+`"`) && label != site.Owner(host):
		return "*." + site.Of(host)
	}
	return host
}

// nextContact returns the first use of the network after an event, in the same sandbox, or nil.
func (e *evidence) nextContact(after *trace.Event) *trace.Event {
	for i := after.Seq; i < len(e.Events) && e.Events[i].Run == after.Run; i++ { // Seq counts from 1
		if event := &e.Events[i]; event.IsContact() {
			return event
		}
	}
	return nil
}

// lastContact returns the last use of the network up to an event, in the same sandbox, or nil.
func (e *evidence) lastContact(upTo *trace.Event) *trace.Event {
	for i := upTo.Seq - 1; i >= 0 && e.Events[i].Run == upTo.Run; i-- {
		if event := &e.Events[i]; event.IsContact() {
			return event
		}
	}
	return nil
}

// connectsToHost reports whether an event is a connection over the network, rather than to a local socket.
func connectsToHost(event *trace.Event) bool { return event.Kind == trace.Connect && event.Host != "" }
