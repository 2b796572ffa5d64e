// Package policy turns findings into a verdict, by a file that the admin owns.
package policy

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"vet.invalid/vet/internal/config/strictyaml"
	"vet.invalid/vet/internal/files/textfile"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/internal/text/suggest"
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

	Licenses struct {
		Deny []string `yaml:"deny"`
	} `yaml:"licenses"`
	Advisories Advisories `yaml:"advisories"`
	Updates    struct {
		ApproveAfter *Wait `yaml:"approve_after"`
	} `yaml:"updates"`
	Rescan  Rescan  `yaml:"rescan"`
	Gateway Gateway `yaml:"gateway"`
	Publish string  `yaml:"publish"`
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
}

var redactable = []string{"keys", "cards", "national-ids", "emails", "phones"}

// Rescan says how often entries are to be looked at again.
type Rescan struct {
	OverdueAfter Duration `yaml:"overdue_after"`
}

// Webhook is where alerts go, if anywhere. The variable spares a secret URL from being in the file.
func (p Policy) Webhook() string { return cmp.Or(os.Getenv("VET_WEBHOOK"), p.Alerts.Webhook) }

// Default is the policy in force when there is no file.
func Default() Policy {
	return Policy{
		RejectAt: reports.Critical, ReviewAt: reports.Medium, Approvers: 1, Sandbox: sandbox.Policy{Use: sandbox.Auto, Minimum: sandbox.SharedKernel},
		Gateway: Gateway{Redact: slices.Clone(redactable[:3])}, Advisories: Advisories{MaxAge: Duration(7 * day)}, Rescan: Rescan{OverdueAfter: Duration(2 * day)},
		Limits: Limits{
			Memory: 2 << 30, Processes: 512, Scratch: 512 << 20, Output: 256 << 20,
			Start: Duration(30 * time.Second), Call: Duration(10 * time.Second), Pass: Duration(2 * time.Minute),
			BuildMemory: 4 << 30, BuildDisk: 8 << 30, Build: Duration(15 * time.Minute),
		},
	}
}

// Load reads a policy file. It may be absent only if optional is set.
func Load(path string, optional bool, rules []reports.Rule) (Policy, error) {
	p := Default()
	text, err := textfile.Read(path)
	if optional && errors.Is(err, fs.ErrNotExist) {
		return p, nil
	}
	if err == nil {
		err = strictyaml.Decode(text, &p)
	}
	if err == nil {
		err = p.Validate(rules)
	}
	if err != nil {
		return p, fmt.Errorf("policy %s: %w\n  next: correct the file; docs/policy.md lists its keys", path, err)
	}
	return p, nil
}

// Validate checks what decoding could not.
func (p *Policy) Validate(rules []reports.Rule) error {
	if p.Schema != "" && p.Schema != Schema {
		return fmt.Errorf("schema is %q, but this vet reads %q", p.Schema, Schema)
	}
	if err := errors.Join(checkSeverity("reject_at", &p.RejectAt), checkSeverity("review_at", &p.ReviewAt)); err != nil {
		return err
	}
	if p.ReviewAt.Rank() > p.RejectAt.Rank() {
		return fmt.Errorf("review_at (%s) is above reject_at (%s)", p.ReviewAt, p.RejectAt)
	}
	if p.Approvers < 1 {
		return errors.New("approvers must be at least 1")
	}
	if p.Limits.Processes < minProcesses {
		return fmt.Errorf("limits: processes must be at least %d, since threads count", minProcesses)
	}
	if err := p.Sandbox.Check(); err != nil {
		return fmt.Errorf("sandbox: %w", err)
	}
	if max(p.Limits.Start, p.Limits.Call, p.Limits.Pass, p.Limits.Build) > Duration(30*day) {
		return errors.New("limits: no time may be longer than 30d")
	}
	for _, kind := range p.Gateway.Redact {
		if !slices.Contains(redactable, kind) {
			return fmt.Errorf("gateway: redact: %q is not one of %s", kind, strings.Join(redactable, ", "))
		}
	}
	for _, pattern := range p.Licenses.Deny {
		if _, err := path.Match(pattern, ""); err != nil {
			return fmt.Errorf("licenses: deny: %q is neither an SPDX id nor a pattern such as GPL-*", pattern)
		}
	}
	var ids []string
	for _, rule := range rules {
		ids = append(ids, rule.ID)
	}
	for _, id := range slices.Sorted(maps.Keys(p.Rules)) {
		if !slices.Contains(ids, id) {
			return fmt.Errorf("rules: there is no rule %q%s", id, suggest.Hint(id, ids))
		}
		severity := p.Rules[id]
		if err := checkSeverity("rules: "+id, &severity); err != nil {
			return err
		}
		p.Rules[id] = severity
	}
	return nil
}

func checkSeverity(key string, severity *reports.Severity) error {
	*severity = reports.Severity(strings.ToLower(strings.TrimSpace(string(*severity))))
	if severity.Rank() < 0 {
		return fmt.Errorf("%s: %q is not one of info, low, medium, high, critical", key, *severity)
	}
	return nil
}
