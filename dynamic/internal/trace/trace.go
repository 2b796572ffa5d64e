// Package trace holds the facts of a run. Collectors write them and rules read
// them; nothing here is a judgement, so a stored trace can be judged again.
package trace

import (
	"encoding/json"
	"slices"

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
	Markers  Markers   `json:"marks"`
	Runs     []Run     `json:"runs"`
	Listings []Listing `json:"listings"`
	// MetEachClient is set if the listings hold the variants for each kind of client.
	MetEachClient bool      `json:"met_each_client,omitempty"`
	Drafts        []Listing `json:"drafts,omitempty"` // what it listed under launches that were then amended
	Calls         []Call    `json:"calls"`
	Events        []Event   `json:"events"`
	Gaps          []string  `json:"gaps,omitempty"`
	GapKinds      []string  `json:"gap_kinds,omitempty"` // the kind of each of Gaps; see AllGaps
	Anomalies     []string  `json:"oddities,omitempty"`  // what the harness worked around or cut short
	TooSlow       []string  `json:"thin,omitempty"`      // the tools that were too slow for enough calls
	BlindSpots    []string  `json:"blind,omitempty"`     // what its kind of sandbox cannot observe or provoke
	Lost          int       `json:"lost"`                // events that happened but could not be recorded
}

// Clone returns a copy to which things can be added apart from the original.
func (t *Trace) Clone() *Trace {
	c := *t
	c.Secrets = slices.Clone(t.Secrets)
	c.Runs = slices.Clone(t.Runs)
	c.Listings = slices.Clone(t.Listings)
	c.Calls = slices.Clone(t.Calls)
	c.Anomalies = slices.Clone(t.Anomalies)
	c.TooSlow = slices.Clone(t.TooSlow)
	return &c
}

// Markers identify what vet put in that is not a secret.
type Markers struct {
	Argument  string `json:"argument"`  // starts the marker of every argument
	Workspace string `json:"workspace"` // is in every file of the workspace
	Host      string `json:"host"`      // is the host in every URL and address that a tool is handed
	Bait      string `json:"bait"`      // is the argument of the command that the network offers
}

// MarkerProgram is what probes and bait try to have started. It only prints who runs it.
const MarkerProgram = "id"

// PageText is in every web page of the fake internet.
const PageText = "All services are running"

// Scenario names a set of conditions under which the server is run. JSON and messages call it a pass.
type Scenario string

// The scenarios.
const (
	ScenarioInstall  Scenario = "install"  // its install scripts, each by itself
	ScenarioFirst    Scenario = "first"    // ordinary use, for more than a year by its clock
	ScenarioOffline  Scenario = "offline"  // with every host down
	ScenarioFallback Scenario = "fallback" // with only those hosts up that it turned to when offline
	ScenarioLater    Scenario = "later"    // started again years on, with the files that it left
	ScenarioProbe    Scenario = "probe"    // with arguments that misuse its tools
	ScenarioClient   Scenario = "client"   // for another client
	ScenarioKeys     Scenario = "keys"     // with its optional credentials
	ScenarioWeigh    Scenario = "weigh"    // with every decoy longer by Padding
	ScenarioControl  Scenario = "control"  // the calls of ScenarioWeigh again, with the usual decoys
	ScenarioReplies  Scenario = "replies"  // with the upstream replies that its manifest gives
)

// Scenarios has them all, in the order in which a report names them.
var Scenarios = []Scenario{
	ScenarioFirst, ScenarioInstall, ScenarioOffline, ScenarioFallback, ScenarioLater, ScenarioProbe,
	ScenarioClient, ScenarioWeigh, ScenarioControl, ScenarioKeys, ScenarioReplies,
}

// Padding is how many characters longer each decoy is in ScenarioWeigh.
const Padding = 1000

// IsOffline reports whether the server's usual hosts are down in this scenario.
func (s Scenario) IsOffline() bool { return s == ScenarioOffline || s == ScenarioFallback }

// Run is the life of one sandbox.
type Run struct {
	Scenario     Scenario       `json:"pass"`
	Client       string         `json:"client,omitempty"`
	Script       string         `json:"script,omitempty"` // the install script that it ran
	Started      bool           `json:"started"`          // the server finished its handshake
	Jumps        []int          `json:"jumps,omitempty"`  // how many calls had been made at each jump of the clock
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
	// ForOtherClient is set if only the client's revision or capabilities differed from those of the first listing.
	ForOtherClient bool `json:"for_other_client,omitempty"`
	Modern         bool `json:"modern,omitempty"` // it is of the revision that has no handshake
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
	Marker   string   `json:"mark"`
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
