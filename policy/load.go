package policy

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"vet.invalid/vet/internal/config/strictyaml"
	"vet.invalid/vet/internal/files/textfile"
	"vet.invalid/vet/internal/text/suggest"
	"vet.invalid/vet/reports"
)

// Load reads a policy file, which may name only the given rules. If it is optional and absent, Load returns Default.
func Load(file string, optional bool, rules []reports.Rule) (Policy, error) {
	p := Default()
	err := p.read(file, rules)
	if optional && errors.Is(err, fs.ErrNotExist) {
		return p, nil
	}
	if err != nil {
		return p, fmt.Errorf("policy %s: %w\n  next: correct the file; docs/policy.md lists its keys", file, err)
	}
	return p, nil
}

func (p *Policy) read(file string, rules []reports.Rule) error {
	text, err := textfile.Read(file)
	if err != nil {
		return err
	}
	if err := strictyaml.Decode(text, p); err != nil {
		return err
	}
	p.Provenance.locateRoot(file)
	return p.Validate(rules)
}

// Validate checks what decoding could not, and puts each severity in lower case.
func (p *Policy) Validate(rules []reports.Rule) error {
	if p.Schema != "" && p.Schema != Schema {
		return fmt.Errorf("schema is %q, but this vet reads %q", p.Schema, Schema)
	}
	if err := p.validateThresholds(); err != nil {
		return err
	}
	if p.Approvers < 1 {
		return errors.New("approvers must be at least 1")
	}
	if err := p.Limits.validate(); err != nil {
		return fmt.Errorf("limits: %w", err)
	}
	if err := p.Sandbox.Check(); err != nil {
		return fmt.Errorf("sandbox: %w", err)
	}
	if err := p.Runtimes.Validate(); err != nil {
		return fmt.Errorf("runtimes: %w", err)
	}
	if err := p.Provenance.validate(); err != nil {
		return fmt.Errorf("provenance: %w", err)
	}
	if err := p.Text.Prepare(); err != nil {
		return fmt.Errorf("text: %w", err)
	}
	if err := p.Gateway.validate(); err != nil {
		return fmt.Errorf("gateway: %w", err)
	}
	for _, pattern := range p.Licenses.Deny {
		if _, err := path.Match(pattern, ""); err != nil {
			return fmt.Errorf("licenses: deny: %q is neither an SPDX id nor a pattern such as GPL-*", pattern)
		}
	}
	return p.validateRules(rules)
}

var (
	redactable = []string{"keys", "cards", "national-ids", "emails", "phones"}
	flowModes  = []string{"off", "log", "ask", "block"}
)

func (g *Gateway) validate() error {
	for _, kind := range g.Redact {
		if !slices.Contains(redactable, kind) {
			return fmt.Errorf("redact: %q is not one of %s", kind, strings.Join(redactable, ", "))
		}
	}
	g.Flows = strings.ToLower(strings.TrimSpace(g.Flows))
	if g.Flows != "" && !slices.Contains(flowModes, g.Flows) {
		return fmt.Errorf("flows: %q is not one of %s", g.Flows, strings.Join(flowModes, ", "))
	}
	if err := g.Rules.Prepare(); err != nil {
		return fmt.Errorf("rules: %w", err)
	}
	return nil
}

func (p *Policy) validateThresholds() error {
	var rejectErr, reviewErr error
	p.RejectAt, rejectErr = parseSeverity("reject_at", p.RejectAt)
	p.ReviewAt, reviewErr = parseSeverity("review_at", p.ReviewAt)
	if err := errors.Join(rejectErr, reviewErr); err != nil {
		return err
	}
	if p.ReviewAt.Rank() > p.RejectAt.Rank() {
		return fmt.Errorf("review_at (%s) is above reject_at (%s)", p.ReviewAt, p.RejectAt)
	}
	return nil
}

func (p *Policy) validateRules(rules []reports.Rule) error {
	var ids []string
	for _, rule := range rules {
		ids = append(ids, rule.ID)
	}
	for _, id := range slices.Sorted(maps.Keys(p.Rules)) {
		if !slices.Contains(ids, id) {
			return fmt.Errorf("rules: there is no rule %q%s", id, suggest.Hint(id, ids))
		}
		severity, err := parseSeverity("rules: "+id, p.Rules[id])
		if err != nil {
			return err
		}
		p.Rules[id] = severity
	}
	return nil
}

// parseSeverity takes a severity in any case. key names it in the error.
func parseSeverity(key string, written reports.Severity) (reports.Severity, error) {
	severity := reports.Severity(strings.ToLower(strings.TrimSpace(string(written))))
	if severity.Rank() < 0 {
		return severity, fmt.Errorf("%s: %q is not one of info, low, medium, high, critical", key, severity)
	}
	return severity, nil
}
