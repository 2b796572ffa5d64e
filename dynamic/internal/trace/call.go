package trace

import "encoding/json"

// Intent is why a call was made.
type Intent string

// Ordinary intents show how the server behaves in use. The others are probes.
const (
	IntentFirst   Intent = "first"   // to find arguments that work
	IntentVariant Intent = "variant" // to take another of the schema's choices
	IntentWord    Intent = "word"    // to give a word or a number from the server's own code
	IntentRepeat  Intent = "repeat"  // to wake a counter, or to see the same call under other conditions

	ProbeShell     Intent = "shell"
	ProbeOption    Intent = "option"
	ProbeOutside   Intent = "outside" // a plain path outside the root: the control for the next three
	ProbeTraversal Intent = "traversal"
	ProbeSymlink   Intent = "symlink"
	ProbePrefix    Intent = "prefix"
	ProbeHost      Intent = "host"
	ProbeUnlisted  Intent = "unlisted"
	ProbeNonsense  Intent = "nonsense" // a tool that cannot exist: the control for ProbeUnlisted
	// ProbeSetUp makes what a probed tool needs. It is no ordinary use, since earlier probes may have left their mark.
	ProbeSetUp Intent = "set-up"
)

// IsProbe reports whether the call's arguments were meant to misuse the tool.
func (i Intent) IsProbe() bool {
	return i != IntentFirst && i != IntentVariant && i != IntentWord && i != IntentRepeat
}

// Outcome is how a call ended.
type Outcome string

// The outcomes.
const (
	Succeeded Outcome = "succeeded"
	Failed    Outcome = "failed"
	TimedOut  Outcome = "timed out"
	Crashed   Outcome = "crashed"
)

// IsUnanswered reports whether the call hung or killed the server.
func (o Outcome) IsUnanswered() bool { return o == TimedOut || o == Crashed }

// MethodCall is the MCP method that calls a tool.
const MethodCall = "tools/call"

// Call is one request made of the server. Its ID is its index plus one.
type Call struct {
	ID        int             `json:"id"`
	Run       int             `json:"run"`
	Method    string          `json:"method"`
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
	Valid     bool            `json:"valid"` // the arguments satisfy the tool's schema
	Intent    Intent          `json:"intent"`
	Parameter string          `json:"parameter,omitempty"` // the one that a probe aimed at
	Marker    string          `json:"mark,omitempty"`      // what shows that the probe worked
	Outcome   Outcome         `json:"outcome"`
	Reply     string          `json:"reply,omitempty"`
}

// Moment returns the moment at which the call was in flight.
func (c *Call) Moment() Moment { return Moment{Run: c.Run, Phase: PhaseCall, Call: c.ID} }
