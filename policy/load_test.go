package policy

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"vet.invalid/vet/reports"
)

func loadText(t *testing.T, text string) (Policy, error) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "policy.yaml")
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(file, false, []reports.Rule{{ID: "medium-rule"}, {ID: "critical-rule"}})
}

func TestAFaultInThePolicyIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		"schema: vet.policy/v2":                 `this vet reads "vet.policy/v1"`,
		"reject_at: severe":                     `reject_at: "severe" is not one of`,
		"{reject_at: low, review_at: high}":     "review_at (high) is above reject_at (low)",
		"approvers: 0":                          "approvers must be at least 1",
		"limits: {processes: 2}":                "limits: processes must be at least 16",
		"limits: {build: 31d}":                  "limits: no time may be longer than 30d",
		"limits: {call: 0s}":                    "cannot be zero",
		"limits: {call: 10}":                    `"10" is not a length of time`,
		"limits: {memory: 512}":                 `"512" is not a size`,
		"sandbox: {use: wasm}":                  "sandbox: use: wasm runs only .wasm files",
		"gateway: {redact: [names]}":            `redact: "names" is not one of`,
		"licenses: {deny: ['GPL-[']}":           "neither an SPDX id nor a pattern",
		"rules: {medum-rule: low}":              `there is no rule "medum-rule"`,
		"rules: {medium-rule: off}":             `rules: medium-rule: "off" is not one of`,
		"rejct_at: high":                        "rejct_at",
		"updates: {approve_after: 9999999999d}": "is not a length of time",
	} {
		if _, err := loadText(t, text); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestWhatThePolicyLeavesOutHasItsDefault(t *testing.T) {
	p := policyOf(t, "reject_at: ' High'\nrules: {medium-rule: LOW}\nlimits: {memory: 1 GiB, pass: 1.5d}\n")
	got := fmt.Sprint(p.RejectAt, " ", p.ReviewAt, " ", p.Rules, " ", p.Limits.Memory, " ", p.Limits.Pass.Duration())
	if want := "high medium map[medium-rule:low] 1073741824 36h0m0s"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := p.Limits.ForServer().Time; got != 36*time.Hour+90*time.Second {
		t.Errorf("a sandbox may last %s", got)
	}
}

func TestOnlyAnOptionalPolicyMayBeAbsent(t *testing.T) {
	absent := filepath.Join(t.TempDir(), "policy.yaml")
	if p, err := Load(absent, true, nil); err != nil || p.RejectAt != reports.Critical {
		t.Errorf("optional: reject at %q, %v", p.RejectAt, err)
	}
	if _, err := Load(absent, false, nil); err == nil {
		t.Error("a policy that was named is absent, and that is no error")
	}
}
