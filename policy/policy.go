// Package policy turns findings, rights and gaps into a verdict, by a file that the admin owns.
// No other package gives a verdict: see verdict.go and submission.go.
package policy

import (
	"cmp"
	"os"
	"time"

	"vet.invalid/vet/internal/config/callrules"
	"vet.invalid/vet/internal/config/runtimes"
	"vet.invalid/vet/internal/config/textpolicy"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/reports"
)

// Schema names the format. A policy that names none has this one.
const Schema = "vet.policy/v1"

// Policy is a policy file, with defaults for what it leaves out.
type Policy struct {
	Schema       string                      `yaml:"schema"`
	RejectAt     reports.Severity            `yaml:"reject_at"`
	ReviewAt     reports.Severity            `yaml:"review_at"`
	AlwaysReview bool                        `yaml:"always_review"`
	Approvers    int                         `yaml:"approvers"`
	Rules        map[string]reports.Severity `yaml:"rules"`
	Limits       Limits                      `yaml:"limits"`
	Sandbox      sandbox.Policy              `yaml:"sandbox"`
	Runtimes     runtimes.Sources            `yaml:"runtimes"`

	Licenses struct {
		Deny []string `yaml:"deny"`
	} `yaml:"licenses"`
	Advisories Advisories `yaml:"advisories"`
	Provenance Provenance `yaml:"provenance"`
	Updates    struct {
		ApproveAfter *Wait `yaml:"approve_after"`
	} `yaml:"updates"`
	Rescan  Rescan          `yaml:"rescan"`
	Gateway Gateway         `yaml:"gateway"`
	Text    textpolicy.Text `yaml:"text"`
	Publish string          `yaml:"publish"`
	Alerts  struct {
		Webhook string `yaml:"webhook"`
	} `yaml:"alerts"`
}

// Advisories says where OSV's records come from, and how much they matter.
type Advisories struct {
	Source   string   `yaml:"source"`
	MaxAge   Duration `yaml:"max_age"`
	Required bool     `yaml:"required"`
}

// Gateway says what vet run does beyond enforcing the approval.
type Gateway struct {
	Redact       []string `yaml:"redact"`
	Quarantine   bool     `yaml:"quarantine"`
	LogArguments bool     `yaml:"log_arguments"`
	// Flows is off, log, ask or block. If it is empty, it is log for one server and ask for several as one.
	Flows string          `yaml:"flows"`
	Rules callrules.Rules `yaml:"rules"`
}

// Rescan says how often entries are to be looked at again.
type Rescan struct {
	OverdueAfter Duration `yaml:"overdue_after"`
	// FullEvery is the longest time between two runs of every scenario. The re-scans between them are brief.
	FullEvery Wait `yaml:"full_every"`
}

// Webhook returns where alerts go, if anywhere. $VET_WEBHOOK comes first, so that a secret URL need not be in the file.
func (p Policy) Webhook() string { return cmp.Or(os.Getenv("VET_WEBHOOK"), p.Alerts.Webhook) }

// Default returns the policy that is in force when there is no file.
func Default() Policy {
	return Policy{
		RejectAt:   reports.Critical,
		ReviewAt:   reports.Medium,
		Approvers:  1,
		Sandbox:    sandbox.Policy{Use: sandbox.Auto, Minimum: sandbox.SharedKernel},
		Text:       textpolicy.Text{PlantedOrders: textpolicy.Remove},
		Gateway:    Gateway{Redact: []string{"keys", "cards", "national-ids"}},
		Advisories: Advisories{MaxAge: Duration(7 * day)},
		Rescan:     Rescan{OverdueAfter: Duration(2 * day), FullEvery: Wait(7 * day)},
		Limits: Limits{
			Memory:      2 << 30,
			Processes:   512,
			Scratch:     512 << 20,
			Output:      256 << 20,
			Start:       Duration(30 * time.Second),
			Call:        Duration(10 * time.Second),
			Pass:        Duration(2 * time.Minute),
			BuildMemory: 4 << 30,
			BuildDisk:   8 << 30,
			Build:       Duration(15 * time.Minute),
		},
	}
}
