package clients

import (
	"fmt"
	"strings"
	"testing"

	"vet.invalid/vet/internal/config/clientconfig"
	"vet.invalid/vet/reports"
)

func isApproved(source, name, version string) bool {
	switch source + name + " " + version {
	case "npm:notes-mcp 1.0.0", "pypi:notes-mcp 1.0", "notes ", "remote:https://notes.test/mcp ":
		return true
	}
	return false
}

func ruleIDs(findings []reports.Finding) string {
	var ids []string
	for _, finding := range findings {
		ids = append(ids, finding.Rule)
	}
	return strings.Join(ids, " ")
}

func TestAssessJudgesTheLaunch(t *testing.T) {
	for _, c := range []struct{ command, url, target, rules string }{
		{command: "npx -y notes-mcp@1.0.0", target: "npm:notes-mcp@1.0.0"},
		{command: "npx -y notes-mcp@2.0.0", target: "npm:notes-mcp@2.0.0", rules: "not-approved"},
		{command: "npx -y notes-mcp", target: "npm:notes-mcp", rules: "floating-version not-approved"},
		{command: "uvx Notes_MCP==1.0", target: "pypi:Notes_MCP@1.0"},
		{command: "docker run -i hub.test/a:1", target: "oci:hub.test/a:1", rules: "floating-version not-approved"},
		{command: "vet run notes"},
		{command: "vet run --registry https://vet.test --per-call --folder /a notes"},
		{command: "vet --registry https://vet.test run notes"},
		{command: "vet run --registry notes wiki", rules: "not-approved"},
		{command: "vet show notes", rules: "not-approved"},
		{command: "./server", rules: "not-approved"},
		{url: "https://notes.test/mcp", target: "https://notes.test/mcp"},
	} {
		server, findings := Assess(clientconfig.Server{Command: strings.Fields(c.command), URL: c.url}, isApproved)
		if server.Target != c.target || ruleIDs(findings) != c.rules {
			t.Errorf("%+v: got %q and %q", c, server.Target, ruleIDs(findings))
		}
	}
}

func TestDisabledServerIsJudgedOnlyForItsSecrets(t *testing.T) {
	const token = "ghp_" + "Zq81mXw0Lr5TnB7cVd3KsJ9hYp2GfA6eUo4i"
	for value, want := range map[string]string{token: "inline-secret", "${GITHUB_TOKEN}": ""} {
		server, findings := Assess(clientconfig.Server{
			Command:  []string{"npx", "other-mcp"},
			Values:   map[string]string{"GITHUB_TOKEN": value},
			Disabled: true,
		}, isApproved)
		if ruleIDs(findings) != want || strings.Contains(fmt.Sprint(server, findings), token) {
			t.Errorf("%s: got %+v and %+v", value, server, findings)
		}
	}
}
