package setup

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
)

func tracker() Guide {
	approval := &registry.Approval{Name: "@acme/tracker", Sandbox: "native"}
	approval.Launch = reports.Launch{
		Command: []string{"tracker", "/workspace"},
		Env:     map[string]string{"URL": "https://tracker.internal.test"},
	}
	approval.Permissions = reports.Permissions{
		Env:          []string{"TOKEN"},
		Network:      []string{"tracker.internal.test:443"},
		UserSettings: map[string]string{"URL": "*.corp.test"},
	}
	return Guide{Approval: approval, Reference: approval.Name, Client: "cursor"}
}

// wordsOf returns what a shell gives vet for the step with a key.
func wordsOf(t *testing.T, steps []Step, key string) string {
	t.Helper()
	for _, step := range steps {
		if step.Key == key {
			out, err := exec.Command("sh", "-c", `HOME=/h; vet() { printf '%s|' "$@"; }; `+step.Lines).Output()
			if err != nil {
				t.Fatal(err)
			}
			return string(out)
		}
	}
	return ""
}

func TestAShellReadsTheStepsAsTheyAreMeant(t *testing.T) {
	g := tracker()
	g.Folder = "~/my $(project)"
	g.Own = map[string]string{"URL": "https://a.corp.test/it's"}
	const own = "--credential|TOKEN=file:/h/.config/vet/@acme_tracker.TOKEN|--set|URL=https://a.corp.test/it's|"
	got := wordsOf(t, g.Local(), "config")
	if got != "config|cursor|@acme/tracker|--write|--folder|/h/my $(project)|"+own {
		t.Errorf("on the user's machine: %s", got)
	}
	if got := wordsOf(t, g.Through("https://mcp.test"), "account"); got != "account|https://mcp.test|"+own {
		t.Errorf("through a gateway: %s", got)
	}
}

func TestAUsersValuesAreCheckedBeforeTheyAreUsed(t *testing.T) {
	g := tracker()
	if got := fmt.Sprint(g.Missing(), g.NeedsFolder()); got != "[URL] true" {
		t.Errorf("it lacks %s", got)
	}
	for value, want := range map[string]string{
		"https://a.corp.test":                    "<nil>",
		"https://other.test":                     "is not within",
		"https://ada:hunter2hunter2@a.corp.test": "holds a secret",
	} {
		g.Own = map[string]string{"URL": value}
		if err := g.Check(); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: %v", value, err)
		}
	}
}
