package trial

import (
	"strings"
	"testing"

	"vet.invalid/vet/policy"
	"vet.invalid/vet/reports"
)

func TestATrialGetsNothingOfTheWorkersOwn(t *testing.T) {
	for _, c := range []struct{ rights, listed, leftOut string }{
		{"network=api.notes.test:443 network=*:443 exec=git write=~/.notes", "", ""},
		{"read=/srv read=~/.kube/config write=/srv", "*", "read=/srv read=~/.kube/config write=/srv"},
		{"network=127.0.0.1:5432 network=localhost:80", "", "network=127.0.0.1:5432 network=localhost:80"},
		{"network=169.254.169.254:80 network=[::1]:80", "* *:*", "network=169.254.169.254:80 network=[::1]:80"},
		{"network=127.0.0.1:5432 network=127.0.0.1:8080", "127.0.0.1:8080", "network=127.0.0.1:5432"},
		{"network=wiki.corp.test:443 private=wiki.corp.test", "*", "private=wiki.corp.test"},
		{"network=wiki.corp.test:443 private=wiki.corp.test", "*.corp.test", ""},
		{"network=wiki.corp.test:443 network=*:22 private=wiki.corp.test", "*.corp.test", "private=wiki.corp.test"},
		{"network=*.corp.test:443 private=*.corp.test", "*.corp.test", "private=*.corp.test"},
	} {
		rights, err := policy.Amendment{Grant: strings.Fields(c.rights)}.Apply(reports.Permissions{}, t.TempDir())
		if err != nil {
			t.Fatal(err)
		}
		narrowed, leftOut := Narrow(rights, strings.Fields(c.listed))
		if got := strings.Join(leftOut, " "); got != c.leftOut {
			t.Errorf("of %s, with %q listed, it leaves out %q", c.rights, c.listed, got)
		}
		if kept := policy.FormatRights(narrowed); len(kept)+len(leftOut) != len(strings.Fields(c.rights)) {
			t.Errorf("of %s it keeps %q", c.rights, kept)
		}
	}
}
