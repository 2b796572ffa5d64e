package policy

import (
	"fmt"
	"strings"
	"testing"

	"vet.invalid/vet/reports"
)

func TestAGrantThatCouldDoNothingIsRefused(t *testing.T) {
	for grant, told := range map[string]string{
		"network=https://notes.test": "notes.test:443", "network=notes.test": "needs its port", "network=notes.test:https": "not a host", "network=notes.test/api:443": "not a host",
		"env=KEY@ntoes.test": "not among its hosts", "env=KEY@notes.test,path": "<nil>", "network=*.notes.test:8443": "<nil>", "network=127.0.0.1:5432": "<nil>",
	} {
		_, err := Amendment{Grant: []string{grant}}.Apply(reports.Permissions{Network: []string{"notes.test:443"}}, t.TempDir())
		if !strings.Contains(fmt.Sprint(err), told) {
			t.Errorf("%s: %v, want %q", grant, err, told)
		}
	}
}
