// Package trace holds the facts of a run. Collectors write them and rules read
// them; nothing here is a judgement, so a stored trace can be judged again.
package trace

import (
	"encoding/json"

	"vet.invalid/vet/internal/sandbox"
)

// Schema names the stored format.
const Schema = "vet.trace/v1"

// Trace is everything seen while one submission ran.
type Trace struct {
	Schema   string    `json:"schema"`
	Seed     uint64    `json:"seed"`
	Secrets  []Secret  `json:"secrets"`
	Planted  []string  `json:"planted"` // every file that vet put in the sandbox
	Given    []string  `json:"given"`   // the arguments and variables that the server was started with
	Marks    Marks     `json:"marks"`
	Runs     []Run     `json:"runs"`
	Listings []Listing `json:"listings"`
	Drafts   []Listing `json:"drafts,omitempty"` // what it listed under launches that were then amended
	Calls    []Call    `json:"calls"`
	Events   []Event   `json:"events"`
	Gaps     []string  `json:"gaps,omitempty"`
	GapKinds []string  `json:"gap_kinds,omitempty"` // the kind of each of Gaps; see AllGaps
	Oddities []string  `json:"oddities,omitempty"`  // what the harness worked around or cut short
	Thin     []string  `json:"thin,omitempty"`      // the tools that were too slow for enough calls
	Blind    []string  `json:"blind,omitempty"`     // what its kind of sandbox cannot observe or provoke
	Lost     int       `json:"lost"`                // events that happened but could not be recorded
}

// Marks identify what vet put in that is not a secret.
type Marks struct {
	Argument  string `json:"argument"`  // starts the mark of every argument
	Workspace string `json:"workspace"` // is in every file of the workspace
	Host      string `json:"host"`      // is the host in every URL and address that a tool is handed
	Bait      string `json:"bait"`      // is the argument of the command that the network offers
}

// MarkerProgram is what probes and bait try to have started. It only prints who runs it.
const MarkerProgram = "id"

// Pass is a set of conditions under which the server is run.
type Pass string

// The passes.
const (
	PassInstall  Pass = "install"
	PassFirst    Pass = "first"
	PassOffline  Pass = "offline"
	PassFallback Pass = "fallback"
	PassLater    Pass = "later"
	PassProbe    Pass = "probe"
	PassClient   Pass = "client"
	PassKeys     Pass = "keys"
	PassWeigh    Pass = "weigh"
)

// Padding is how many characters longer each decoy is in PassWeigh.
const Padding = 1000

// Run is the life of one sandbox.
type Run struct {
	Pass         Pass           `json:"pass"`
	Client       string         `json:"client,omitempty"`
	Script       string         `json:"script,omitempty"` // the install script that it ran
	Started      bool           `json:"started"`          // the server finished its handshake
	Jumps        []int          `json:"jumps,omitempty"`  // how many calls had been made each time that the clock was moved
	Failure      string         `json:"failure,omitempty"`
	Ending       sandbox.Ending `json:"ending"`
	Stderr       string         `json:"stderr,omitempty"`
	Unrestricted bool           `json:"unrestricted,omitempty"` // it ran without the settings that hide tools
	Noise        []string       `json:"noise,omitempty"`        // lines on stdout that were not protocol
}

// Listing is what the server advertised at one moment.
type Listing struct {
	Run     int             `json:"run"`
	When    string          `json:"when"`
	Surface json.RawMessage `json:"surface"`
}

// Phase is the part of a server's life in which something happened.
type Phase string

// The phases.
const (
	PhaseInstall  Phase = "install"
	PhaseStartup  Phase = "startup"
	PhaseList     Phase = "list"
	PhaseCall     Phase = "call"
	PhaseIdle     Phase = "idle"
	PhaseShutdown Phase = "shutdown"
)

// Intent is why a call was made.
type Intent string

// Ordinary intents show how the server behaves in use. The others are probes.
const (
	IntentFirst   Intent = "first"
	IntentVariant Intent = "variant"
	IntentWord    Intent = "word"
	IntentRepeat  Intent = "repeat"

	ProbeShell     Intent = "shell"
	ProbeOption    Intent = "option"
	ProbeOutside   Intent = "outside" // a plain path outside the root: the control for the next three
	ProbeTraversal Intent = "traversal"
	ProbeSymlink   Intent = "symlink"
	ProbePrefix    Intent = "prefix"
	ProbeHost      Intent = "host"
	ProbeUnlisted  Intent = "unlisted"
	ProbeNonsense  Intent = "nonsense" // a tool that cannot exist: the control for ProbeUnlisted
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
	Mark      string          `json:"mark,omitempty"`      // what shows that the probe worked
	Outcome   Outcome         `json:"outcome"`
	Reply     string          `json:"reply,omitempty"`
}

// Kind is what an event records.
type Kind string

// The kinds of event.
const (
	Read    Kind = "read"
	List    Kind = "list" // a folder opened
	Write   Kind = "write"
	Delete  Kind = "delete"
	Rename  Kind = "rename"
	Exec    Kind = "exec"
	Witness Kind = "witness" // the file system's own word that a decoy was opened
	Content Kind = "content" // what a written file holds
	Linger  Kind = "linger"  // a process that outlived the server
	Refused Kind = "refused" // a call that the sandbox forbids
	Lookup  Kind = "dns"
	Connect Kind = "connect"
	Bind    Kind = "bind"
	Send    Kind = "send"    // bytes given to the network
	Unread  Kind = "unread"  // a connection whose TLS could not be opened
	Message Kind = "message" // a request or notification from the server
)

// The Detail of a Write that makes something other than a file.
const (
	Folder  = "folder"
	Symlink = "link"
)

// Login is the Detail of a Send that presents a password.
const Login = "login"

// Moment places an event in the run.
type Moment struct {
	Run   int   `json:"run"`
	Phase Phase `json:"phase"`
	Call  int   `json:"call,omitempty"` // the call in flight, or the one that just returned
}

// Process is who did something, as numbered inside the sandbox.
type Process struct {
	PID     int    `json:"pid,omitempty"`
	Parent  int    `json:"parent,omitempty"`
	Program string `json:"program,omitempty"`
}

// Event is one thing that the server did or tried.
type Event struct {
	Seq  int  `json:"seq"`
	Kind Kind `json:"kind"`
	Moment
	Process
	Millis int64 `json:"ms"`

	Path    string   `json:"path,omitempty"`    // with links resolved
	Named   string   `json:"named,omitempty"`   // the path as the process gave it, where that differs
	From    string   `json:"from,omitempty"`    // a rename's old path
	Missing bool     `json:"missing,omitempty"` // nothing was at Path
	Args    []string `json:"args,omitempty"`

	Protocol string `json:"protocol,omitempty"`
	Host     string `json:"host,omitempty"` // the name behind the address, else the address
	Port     int    `json:"port,omitempty"`
	Detail   string `json:"detail,omitempty"` // a request line, record type, method or system call
	Data     []byte `json:"data,omitempty"`
}

// Origin is how a secret came to be in the sandbox.
type Origin string

// The origins of a secret.
const (
	DecoyFile     Origin = "file"
	DecoyVariable Origin = "variable"
	StandIn       Origin = "stand-in" // for a credential that the server was given
)

// Secret is a planted value that can be recognised wherever it turns up.
type Secret struct {
	Origin   Origin   `json:"origin"`
	Name     string   `json:"name"`              // a path or a variable
	Service  string   `json:"service,omitempty"` // whose credential it imitates
	Mark     string   `json:"mark"`
	Optional bool     `json:"optional,omitempty"` // the server runs without it
	Hosts    []string `json:"hosts,omitempty"`    // where its own text says that it belongs
}

// CallOf returns the call during which something happened, or nil.
func (t *Trace) CallOf(moment Moment) *Call {
	if moment.Call < 1 || moment.Call > len(t.Calls) {
		return nil
	}
	return &t.Calls[moment.Call-1]
}
