package dynamic

import (
	"fmt"
	"strings"

	"vet.invalid/vet/dynamic/internal/trace"
)

// Attempt is something that a server tried, and that outside the sandbox would have left the machine or touched its
// kernel.
type Attempt struct {
	What, Tool string
	Times      int
}

// maxDistinctAttempts bounds the list that Blocked returns. Any more are counted together, in one last Attempt.
const maxDistinctAttempts = 1000

// Blocked sums up the attempts that went nowhere, in the order in which each was first made.
func (o *Observation) Blocked() (attempts []Attempt) {
	positions := map[Attempt]int{} // in attempts, by an Attempt with no Times
	for _, event := range o.stored.Events {
		what, isAttempt := describeAttempt(event)
		if !isAttempt {
			continue
		}
		attempt := Attempt{What: what}
		if call := o.stored.CallOf(event.Moment); call != nil {
			attempt.Tool = call.Name
		}
		if _, known := positions[attempt]; !known && len(attempts) >= maxDistinctAttempts {
			attempt = Attempt{What: "others, which the trace lists"}
		}
		if _, known := positions[attempt]; !known {
			positions[attempt] = len(attempts)
			attempts = append(attempts, attempt)
		}
		attempts[positions[attempt]].Times++
	}
	return attempts
}

// describeAttempt returns the What of an event that is an Attempt.
func describeAttempt(event trace.Event) (what string, isAttempt bool) {
	// The C library tries the socket of nscd by itself, whenever it looks up a name.
	isOwnUnixSocket := event.Protocol == "unix" && !strings.Contains(event.Path, "/nscd/")
	switch {
	case event.Kind == trace.Refused:
		return event.Detail, true
	case event.Kind == trace.Lookup:
		return "dns " + event.Host, true
	case event.Kind == trace.Connect && event.Host != "":
		return fmt.Sprintf("%s %s:%d", event.Protocol, event.Host, event.Port), true
	case event.Kind == trace.Connect && isOwnUnixSocket:
		return "unix " + event.Path, true
	}
	return "", false
}
