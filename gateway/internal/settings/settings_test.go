package settings

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
)

func leftToUsers(pattern string) registry.Approval {
	return registry.Approval{
		Name:   "wiki",
		Launch: reports.Launch{Env: map[string]string{"WIKI_URL": "https://wiki.internal.test", "MODE": "read"}},
		Permissions: reports.Permissions{
			Network:      []string{"wiki.internal.test:443"},
			UserSettings: map[string]string{"WIKI_URL": pattern},
		},
	}
}

func TestAUsersValueComesFromTheFlagOrElseItsVariable(t *testing.T) {
	t.Setenv("WIKI_URL", "https://a.corp.test")
	t.Setenv("MODE", "write")
	for want, given := range map[string]Given{
		"a.corp.test": {},
		"b.corp.test": {Assignments: []string{"WIKI_URL=https://b.corp.test"}},
		"c.corp.test": {Assignments: []string{"OTHER=1", "WIKI_URL=https://c.corp.test"}, AreShared: true},
	} {
		applied, err := Apply("wiki", leftToUsers("*.corp.test"), given)
		if err != nil || !slices.Equal(applied.Permissions.Network, []string{want + ":443"}) {
			t.Fatalf("%s: got %+v, %v", want, applied, err)
		}
		if applied.Launch.Env["MODE"] != "read" || applied.Vetted[want] != "wiki.internal.test" {
			t.Errorf("%s: got %+v", want, applied)
		}
	}
}

func TestWhatStopsAStart(t *testing.T) {
	t.Setenv("WIKI_URL", "${WIKI_URL}")
	for _, c := range []struct {
		given, want string
		isRefusal   bool
	}{
		{"", "wiki needs your own value for WIKI_URL, within *.corp.test", false},
		{"WIKI_URI=x", `did you mean "WIKI_URL"`, false},
		{"WIKI_URL=https://evil.test", "is not within", true},
		{"MODE=write", "the approval fixes MODE", true},
	} {
		_, err := Apply("wiki", leftToUsers("*.corp.test"), Given{Assignments: strings.Fields(c.given)})
		var refusal *registry.Refusal
		if !strings.Contains(fmt.Sprint(err), c.want) || errors.As(err, &refusal) != c.isRefusal {
			t.Errorf("%s: got %v", c.given, err)
		}
	}
}

func TestWhoMayChoosePlainHTTP(t *testing.T) {
	for _, c := range []struct{ admins, pattern, users, want string }{
		{admins: "http://wiki.test", want: "wiki.test:80"},
		{admins: "https://wiki.test"},
		{admins: "http://wiki.test", pattern: "*.test", users: "http://a.test"},
		{pattern: "http://*.test", users: "http://a.test:81", want: "a.test:81"},
		{pattern: "localhost", users: "http://localhost:3000", want: "localhost:3000"},
	} {
		approved := reports.Permissions{
			Settings:     map[string]string{"URL": c.admins},
			UserSettings: map[string]string{"URL": c.pattern},
		}
		own := map[string]string{}
		if c.users != "" {
			own["URL"] = c.users
		}
		if got := strings.Join(plainHTTP(approved, own), " "); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
