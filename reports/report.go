// Package reports holds the result of vetting a server, and every way to show it.
package reports

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/internal/mcp/surface"
)

// Schema names the JSON form of a Report. Fields are only ever added to it.
const Schema = "vet.report/v1"

// Verdict is what policy made of a submission.
type Verdict string

// The verdicts.
const (
	Pass   Verdict = "pass"
	Review Verdict = "review"
	Reject Verdict = "reject"
)

// Report is all that was found out about one submission. Its strings are as the
// server wrote them: escape them before showing them.
type Report struct {
	Schema       string              `json:"schema"`
	Name         string              `json:"name"`
	Version      string              `json:"version"`
	Owner        string              `json:"owner,omitempty"`
	Target       string              `json:"target"`
	Source       string              `json:"source"`             // where the code comes from, without a version
	Resolved     string              `json:"resolved,omitempty"` // the commit or digest that the target stood for
	Verdict      Verdict             `json:"verdict"`
	Reason       string              `json:"reason"`
	Signed       bool                `json:"signed"`
	Status       Status              `json:"status,omitempty"` // empty when nothing was stored
	State        int64               `json:"state,omitempty"`  // changes with each decision, and a decision can name it
	Page         string              `json:"page,omitempty"`   // its review page, if it went to a service
	Sandbox      string              `json:"sandbox"`
	Isolation    *Isolation          `json:"isolation,omitempty"`
	Seed         uint64              `json:"seed"`
	Digests      Digests             `json:"digests"`
	Launch       Launch              `json:"launch"`
	Settings     []Setting           `json:"settings"` // in JSON, always worked out anew from Launch and Permissions
	Surface      json.RawMessage     `json:"surface"`
	Variants     []Variant           `json:"variants,omitzero"` // nil if an earlier release vetted it
	Findings     []Finding           `json:"findings"`
	Permissions  Permissions         `json:"permissions"`
	Refused      []string            `json:"refused,omitempty"` // rights that it asks for, and that an admin refused
	Coverage     Coverage            `json:"coverage"`
	Contents     Contents            `json:"contents,omitzero"`
	Provenance   *Provenance         `json:"provenance,omitempty"` // of a package of npm or PyPI
	Behaviour    []Activity          `json:"behaviour,omitempty"`
	Flows        []Flow              `json:"flows,omitempty"`
	Labels       map[string][]string `json:"labels,omitzero"`    // by tool; nil if an earlier release vetted it
	Together     string              `json:"together,omitempty"` // warns of servers that can leak data
	Changes      *Diff               `json:"changes,omitempty"`  // since the approved predecessor
	Servers      []ConfiguredServer  `json:"servers,omitzero"`   // when a client's configuration was scanned
	Decisions    []Decision          `json:"decisions,omitempty"`
	Endorsements []Endorsement       `json:"endorsements,omitempty"`
	Notes        []string            `json:"notes,omitempty"` // what an admin should know of its records
	Timings      map[string]int64    `json:"timings_ms"`
}

// IsAnotherSource reports whether a server's code now comes from somewhere else. The same image in another folder of
// this machine does not count as moved. Anywhere else it does, or whoever copied it there would be trusted with its
// next version.
func IsAnotherSource(old, now string, sameImage bool) bool {
	if old == now {
		return false
	}
	bothFolders := strings.HasPrefix(old, "folder:") && strings.HasPrefix(now, "folder:")
	return !sameImage || !bothFolders
}

// Status is where a stored submission stands.
type Status string

// The statuses.
const (
	Approved Status = "approved"
	Held     Status = "held"
	Rejected Status = "rejected"
	Revoked  Status = "revoked"
)

// Decision is a step that policy or a person took on a stored submission.
type Decision struct {
	Status Status `json:"status"`
	By     string `json:"by"`
	At     string `json:"at"`
	Reason string `json:"reason"`
	// Finding is set if the decision was on that finding alone. Its status is then "waived" or "unwaived".
	Finding string `json:"finding,omitempty"`
}

// LastRuling returns the last decision that people took on the entry itself, and not on one of its findings.
func (r *Report) LastRuling() (ruling Decision, found bool) {
	for _, decision := range slices.Backward(r.Decisions) {
		if decision.Finding == "" {
			return decision, true
		}
	}
	return Decision{}, false
}

// Endorsement is an admin's approval that waits for another's.
type Endorsement struct {
	ID     string `json:"id"`
	By     string `json:"by"`
	Rights string `json:"rights"`
}

// Digests pin a submission.
type Digests struct {
	Source  string `json:"source"`
	Image   string `json:"image"`
	Surface string `json:"surface"`
}

// Variant is what a server advertises beyond its first surface.
type Variant = surface.Variant

// Launch is how the server is started. It holds no credential.
type Launch = launch.Launch

// Permissions are the rights that a server needs beyond its own files, scratch
// space and the paths that it is handed.
type Permissions struct {
	Network []string `json:"network"` // host:port
	Read    []string `json:"read"`
	Write   []string `json:"write"`
	Exec    []string `json:"exec"`
	Env     []string `json:"env"` // the variables that hold credentials
	// App holds what its Apps' pages may do in the client, as in connect:https://api.example.com or camera.
	App []string `json:"app,omitempty"`
	// Credentials says which hosts each credential goes to.
	Credentials map[string][]string `json:"credentials,omitempty"`
	// Places says where in a request the gateway puts each credential: "header:NAME", "query:NAME", "body:FIELD" or
	// "path". A credential that has no place is given to the server itself.
	Places map[string][]string `json:"places,omitempty"`
	// ExactPlaces says that a FIELD is the whole path to a key, as in auth.token. Without it, FIELD is a key's name.
	ExactPlaces bool `json:"exact_places,omitempty"`

	// Only an admin sets these.
	Private  []string             `json:"private,omitempty"`        // hosts whose addresses need not be public
	Client   []string             `json:"client,omitempty"`         // sampling, elicitation
	Autorun  []string             `json:"autorun,omitempty"`        // files that run by themselves, which it may write
	Withheld []string             `json:"withheld_tools,omitempty"` // tools that are not approved
	Expires  map[string]time.Time `json:"expires,omitempty"`        // by KIND=VALUE
	// Settings holds the values that stand in place of the vetted ones. The rights above have moved with them.
	Settings map[string]string `json:"settings,omitempty"`
	// UserSettings holds the settings that each user may give, with the pattern that their value must fit, if any.
	UserSettings map[string]string `json:"user_settings,omitempty"`
	// Labels holds, by tool, those that stand in place of the ones that vetting gave.
	Labels map[string][]string `json:"labels,omitempty"`
}

// Empty reports whether no right is needed.
func (p Permissions) Empty() bool {
	return len(slices.Concat(p.Network, p.Read, p.Write, p.Exec, p.Env, p.App, p.Client, p.Autorun, p.Withheld)) == 0
}

// Coverage says how much was seen. A gap is something that should have been
// seen and was not, and bars a pass. A limit is something that cannot be seen.
type Coverage struct {
	Tools      int            `json:"tools"`
	Called     int            `json:"called"`
	Succeeded  int            `json:"succeeded"`
	Calls      int            `json:"calls"`
	Passes     []string       `json:"passes"`
	Files      int            `json:"files"`
	Packages   int            `json:"packages"`
	LostEvents int            `json:"lost_events"`
	PerTool    []ToolCoverage `json:"per_tool"`
	Gaps       []string       `json:"gaps"` // as people read them; see AddGaps and AllGaps
	Limits     []string       `json:"limits"`
	GapDetails []Gap          `json:"gap_details,omitempty"` // the same gaps in the same order, each with its kind
}

// ToolCoverage says how far one tool was exercised.
type ToolCoverage struct {
	Name       string  `json:"name"`
	Outcome    Outcome `json:"outcome"`
	Calls      int     `json:"calls"`
	ValidInput bool    `json:"valid_input"` // some call satisfied its schema
	Detail     string  `json:"detail,omitempty"`
}

// Outcome is the furthest that any call of a tool got.
type Outcome string

// The outcomes. The first two count as exercised.
const (
	ToolSucceeded       Outcome = "succeeded"
	ToolReachedUpstream Outcome = "reached upstream"
	ToolFailed          Outcome = "failed on its arguments"
	ToolLacksProgram    Outcome = "lacks a program"
	ToolNoAnswer        Outcome = "no answer"
	ToolNotReached      Outcome = "never reached"
)

// IsExercised reports whether the tool got far enough to show what it does.
func (o Outcome) IsExercised() bool { return o == ToolSucceeded || o == ToolReachedUpstream }

// ConfiguredServer is one server that a client is set up to use. Its credentials are masked.
type ConfiguredServer struct {
	Name     string   `json:"name"`
	Scope    string   `json:"scope,omitempty"` // the project that it is for
	Launch   string   `json:"launch"`
	Target   string   `json:"target,omitempty"` // what to give vet submit
	Source   string   `json:"source,omitempty"` // as the registry writes it, with no version
	Next     string   `json:"next,omitempty"`   // the command that vets it, or that puts vet run in its place
	Floating bool     `json:"floating"`
	Secrets  []string `json:"secrets"`
	Approved bool     `json:"approved"`
	Disabled bool     `json:"disabled,omitempty"`
}

// Isolation is what stood between a server and the host.
type Isolation struct {
	Strength string   `json:"strength"` // shared-kernel or own-kernel
	Detail   string   `json:"detail"`
	Jobs     string   `json:"jobs"`                  // the sandbox of its installs, builds and scans
	Passed   []string `json:"passed_over,omitempty"` // why auto did not take an earlier kind
}
