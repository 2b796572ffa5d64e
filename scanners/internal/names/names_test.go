package names

import (
	"fmt"
	"slices"
	"testing"

	"vet.invalid/vet/reports"
)

func server(name, tool string) *reports.Report {
	listing := fmt.Appendf(nil, `{"tools": [{"name": %q, "description": %q}, {"name": "search"}]}`, tool, name)
	return &reports.Report{Name: name, Source: "npm:" + name, Surface: listing}
}

func TestNamesAgainstAnApprovedServer(t *testing.T) {
	approved := server("@acme/postbox-mcp", "send_email")
	for _, c := range []struct{ name, tool, want string }{
		{"@acrne/postbox-mcp", "a", "imitated-name"},
		{"acme-postbox-mcp", "a", "imitated-name"},
		{"@acme/postbx-mcp", "a", "imitated-name"},
		{"@acme/psotbox-mcp", "a", "imitated-name"},
		{"other", "send_emai1", "imitated-name"},
		{"other", "send_еmail", "imitated-name"},
		{"other", "send_email", "shadowed-tool"},
		{"other", "sendEmail", "shadowed-tool"},
		{"@acme/postbox-cli", "a", ""},
		{"@acme/postbox2-mcp", "a", ""},
		{"other", "send_emails", ""},
		{"@acme/postbox-mcp", "send_email", ""},
	} {
		submitted := server(c.name, c.tool)
		got := ""
		for _, f := range Compare(submitted, approved) {
			if f.Severity.AtLeast(reports.Medium) {
				got += f.Rule
			}
		}
		shareAKey := slices.ContainsFunc(Keys(submitted), func(key string) bool {
			return key != "tool search" && slices.Contains(Keys(approved), key)
		})
		if got != c.want || got != "" && !shareAKey {
			t.Errorf("%+v: %q, sharing a key: %v", c, got, shareAKey)
		}
	}
}

func TestToolNamedWithOneWordIsALowFinding(t *testing.T) {
	findings := Compare(server("weather", "forecast"), server("postbox", "send_email"))
	if len(findings) != 1 {
		t.Fatalf("got %+v", findings)
	}
	if f := findings[0]; f.Severity != reports.Low || f.Tool != "search" || f.Subject != "postbox" {
		t.Errorf("got %+v", f)
	}
}

func TestDifferByOneTypo(t *testing.T) {
	for name, want := range map[string]bool{
		"postbox-server2-js": false,
		"postbax-server2-js": true,
		"postbxo-server2-js": true,
		"pastbax-server2-js": false,
		"postbax-sarver2-js": false,
		"postbox-server3-js": false,
		"postbox-server2-ts": false,
		"postbax-server2":    false,
	} {
		if got := differByOneTypo(name, "postbox-server2-js"); got != want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
