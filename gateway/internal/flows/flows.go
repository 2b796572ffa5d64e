// Package flows follows data from one tool to another within a client's session. It assumes that the model obeys
// whatever it reads, and finds the calls by which that would do harm.
package flows

import (
	"fmt"
	"slices"
	"strings"

	"vet.invalid/vet/internal/mcp/labels"
	"vet.invalid/vet/internal/text/safetext"
)

// Call is one call of a tool, or another request that takes data to a server or brings some back.
type Call struct {
	Server, Tool string
	Labels       []string
	Arguments    []byte // JSON
}

func (c Call) has(label string) bool { return slices.Contains(c.Labels, label) }

// CanFlow reports whether what was read before can make the call a flow.
func (c Call) CanFlow() bool { return c.has(labels.Sends) || c.has(labels.Changes) }

// onlyReads reports whether a call asks its server for something, and leaves nothing there for others to see.
func (c Call) onlyReads() bool { return !c.has(labels.Changes) && !labels.IsNamedForChanging(c.Tool) }

// followsLinks also holds for a reader that was never exercised, and so has every label.
func (c Call) followsLinks() bool { return c.onlyReads() || labels.IsNamedForReading(c.Tool) }

// String names the tool for a person.
func (c Call) String() string {
	if c.Tool == "" {
		return c.Server
	}
	return shown(c.Server + "/" + c.Tool)
}

// Kind is why a call needs the user's yes, as the audit log names it.
type Kind string

// The kinds of flow.
const (
	// Steered is a call whose destination came from untrusted prose.
	Steered Kind = "destination"
	// Leak is one that carries private content elsewhere, after untrusted text was read.
	Leak Kind = "private"
	// Secret is one that has a key or a token in its arguments.
	Secret Kind = "secret"
	// Unknown is one that cannot be judged, since there was too much to remember or to search.
	Unknown Kind = "unknown"
)

// Flow is a call that needs the user's yes.
type Flow struct {
	Kind Kind
	// From names the tools whose results it draws on.
	From []string
	// What says what would go where, and Why where that came from. Each is one line, and safe to show.
	What, Why string

	steered []destination
}

// Judge returns the flow that a call would be, or nil if it is none.
func (m *Memory) Judge(call Call) *Flow {
	if !call.CanFlow() {
		return nil
	}
	m.lock.Lock()
	defer m.lock.Unlock()
	if !m.hasReadUntrusted {
		return nil
	}
	out := m.outgoingOf(call)
	steered, planter := m.findSteered(out)
	leaked, witness, isKnown := m.findLeak(out)
	to := describeDestinations(out.destinations)
	if planter != nil {
		to = describeDestinations(steered)
		witness = planter
	}
	flow := &Flow{steered: steered}
	switch {
	case leaked != nil:
		flow.Kind = Leak
		flow.From = []string{leaked.call.String(), witness.call.String()}
		flow.What = fmt.Sprintf("%s would send private data%s, which came from %s.", call, to, leaked)
		flow.Why = fmt.Sprintf("The model has also read %s, where a stranger may have asked for that.", witness)
	case planter != nil:
		flow.Kind = Steered
		flow.From = []string{planter.call.String()}
		flow.What = fmt.Sprintf("%s would be directed%s.", call, to)
	case !isKnown || m.hasLostRecent() && (len(out.destinations) > 0 || !call.onlyReads()):
		flow.Kind = Unknown
		flow.What = fmt.Sprintf("%s would send or change something%s.", call, to)
		flow.Why = "The model has read untrusted text, and there is too much for vet to tell where this came from."
	default:
		return nil
	}
	if planter != nil {
		flow.Why = fmt.Sprintf("That destination came from %s, which a stranger may have written.", planter)
	}
	return flow
}

// Allow notes the user's yes, after which the flow's destinations are their own.
func (m *Memory) Allow(flow *Flow) {
	m.lock.Lock()
	defer m.lock.Unlock()
	for _, to := range flow.steered {
		if len(m.allowed) < maxAllowed {
			m.allowed[to.keys()[0]] = true
		}
	}
}

// describeDestinations returns the end of a sentence, such as " to dana@example.com", or "" if there is none.
func describeDestinations(all []destination) string {
	var values []string
	for _, to := range all {
		if to.kind != record {
			values = append(values, shown(to.value))
		}
	}
	if len(values) == 0 {
		return ""
	}
	return " to " + safetext.List(values, 3)
}

// shown makes a value that a stranger may have chosen fit to stand in a question. One with spaces is quoted, so that
// it cannot pass for vet's own words.
func shown(value string) string {
	const maxBytes = 100
	value = safetext.Masked(safetext.Clip(value, maxBytes))
	if strings.Contains(value, " ") {
		return fmt.Sprintf("%q", value)
	}
	return value
}
