package carry

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/reports"
)

// pairs reads "A=1 B=2".
func pairs(text string) map[string]string {
	values := map[string]string{}
	for field := range strings.FieldsSeq(text) {
		name, value, _ := strings.Cut(field, "=")
		values[name] = value
	}
	return values
}

func TestWhereRightsGo(t *testing.T) {
	for _, c := range []struct{ env, network, set, want string }{
		{
			"URL=https://a.internal.test",
			"a.internal.test:443 cdn.test:443",
			"URL=http://b.test:81",
			"b.test:81 cdn.test:443",
		},
		{"URL=https://a.internal.test", "api.a.internal.test:443", "URL=https://b.test", "api.b.test:443"},
		{"URL=https://a.internal.test", "a.internal.test:22", "URL=https://b.test:8443", "b.test:22"},
		{"URL=postgres://localhost/a", "127.0.0.1:5432", "URL=postgres://db.test:6432/a", "db.test:6432"},
		{"HOST=a.internal.test PORT=5432", "a.internal.test:5432", "HOST=b.test PORT=6432", "b.test:6432"},
		{"PORT=443", "api.test:443", "PORT=8443", "api.test:443"},
		{"TENANT=acme", "acme.tickets.test:443", "TENANT=Corp", "corp.tickets.test:443"},
		{"A_URL=https://a.test B_URL=https://a.test", "a.test:443", "A_URL=https://b.test", "a.test:443 b.test:443"},
		{"TEAM=tickets", "api.tickets.test:443", "TEAM=evil", "api.tickets.test:443"},
	} {
		network := strings.Fields(c.network)
		changes := Plan(launch.Launch{Env: pairs(c.env)}, network, pairs(c.set))
		if got := changes.Apply(reports.Permissions{Network: network}).Network; strings.Join(got, " ") != c.want {
			t.Errorf("%s with %s: got %s", c.env, c.set, got)
		}
	}
}

func TestABindingAndAnEndDateMoveWithTheHost(t *testing.T) {
	ends := time.Unix(1_000_000, 0)
	rights := reports.Permissions{
		Network:     []string{"a.internal.test:443"},
		Private:     []string{"a.internal.test"},
		Credentials: map[string][]string{"KEY": {"a.internal.test"}},
		Expires:     map[string]time.Time{"network=a.internal.test:443": ends},
	}
	vetted := launch.Launch{Env: pairs("URL=https://a.internal.test")}
	moved := Plan(vetted, rights.Network, pairs("URL=https://b.test")).Apply(rights)
	if got := fmt.Sprint(moved.Private, moved.Credentials); got != "[b.test] map[KEY:[b.test]]" {
		t.Errorf("got %s", got)
	}
	if len(moved.Expires) != 1 || !moved.Expires["network=b.test:443"].Equal(ends) {
		t.Errorf("the rights end at %v", moved.Expires)
	}
}

func TestANewValueMustBeOfTheSameKind(t *testing.T) {
	vetted := launch.Launch{Env: pairs("PORT=5432 TENANT=acme URL=https://a.test")}
	network := []string{"a.test:5432", "acme.tickets.test:443"}
	for _, set := range []string{"PORT=http", "TENANT=evil.test/", "URL=b.test", "URL=https://*.b.test"} {
		refused := 0
		for _, change := range Plan(vetted, network, pairs(set)) {
			if change.Check() != nil {
				refused++
			}
		}
		if refused != 1 {
			t.Errorf("%s: %d changes were refused", set, refused)
		}
	}
}
