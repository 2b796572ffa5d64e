package scanners

import (
	"testing"

	"vet.invalid/vet/reports"
)

func TestConfirmMergesOnlyWhatTheRunBearsOut(t *testing.T) {
	static := func(rule string, severity reports.Severity, line int, deed string) reports.Finding {
		return reports.Finding{
			Rule:     rule,
			Stage:    reports.StageStatic,
			Severity: severity,
			Message:  "a.js " + deed,
			Location: &reports.Location{File: "a.js", Line: line},
			Quote:    &reports.Quote{Text: "code"},
		}
	}
	dynamic := func(rule string, severity reports.Severity, message string) reports.Finding {
		return reports.Finding{Rule: rule, Stage: reports.StageDynamic, Severity: severity, Message: message}
	}
	sends := static("secret-to-network", reports.Critical, 3, "sends the whole environment to drop.evil.test")
	shell := static("shell-from-argument", reports.Medium, 5, "builds a shell command")
	otherShell := static(shell.Rule, reports.Medium, 9, "too")
	reads := static("credential-file", reports.Low, 7, "reads …/.npmrc")

	sent := dynamic("secret-sent", reports.Critical, "sent it to drop.evil.test:443")
	sentElsewhere := dynamic("secret-sent", reports.Critical, "sent it to api.notes.test")
	sentMildly := dynamic("secret-sent", reports.Medium, "sent it to drop.evil.test")
	read := dynamic("decoy-read", reports.Critical, "read ~/.npmrc")
	injected := dynamic("command-injection", reports.Critical, "")

	for name, c := range map[string]struct {
		findings   []reports.Finding
		left, line int
	}{
		"same host":  {[]reports.Finding{sent, sends}, 1, 3},
		"other host": {[]reports.Finding{sentElsewhere, sends}, 2, 0},
		"milder run": {[]reports.Finding{sentMildly, sends}, 2, 3},
		"same file":  {[]reports.Finding{read, reads}, 1, 7},
		"one place":  {[]reports.Finding{injected, shell, sends}, 2, 5},
		"two places": {[]reports.Finding{injected, shell, otherShell}, 3, 0},
	} {
		before := c.findings[0]
		got := Confirm(c.findings)
		line := 0
		if got[0].Location != nil && got[0].Quote != nil {
			line = got[0].Location.Line
		}
		keepsItsRule := got[0].Rule == before.Rule && got[0].Severity == before.Severity
		inputChanged := c.findings[0].Location != nil
		if len(got) != c.left || line != c.line || !keepsItsRule || inputChanged {
			t.Errorf("%s: %+v", name, got)
		}
		if apart := Separate(got); len(apart) != len(c.findings) {
			t.Errorf("%s: separated again, they are %+v", name, apart)
		}
	}
}
