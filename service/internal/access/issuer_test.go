package access

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"
)

// wantError fails unless err holds phrase. An empty phrase stands for no error.
func wantError(t *testing.T, what string, err error, phrase string) {
	t.Helper()
	if (err == nil) != (phrase == "") || !strings.Contains(fmt.Sprint(err), phrase) {
		t.Errorf("%s: got the error %v, want %q", what, err, phrase)
	}
}

func TestARoleIncludesThoseBeforeIt(t *testing.T) {
	for _, c := range []struct {
		role, other Role
		want        bool
	}{
		{Admin, Submitter, true},
		{Submitter, Reader, true},
		{Reader, Reader, true},
		{Anyone, Anyone, true},
		{Anyone, Reader, false},
		{Reader, Submitter, false},
		{Submitter, Admin, false},
		{"root", Anyone, false},
	} {
		if got := c.role.Includes(c.other); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%q includes %q: got %t", c.role, c.other, got)
		}
	}
}

func TestWhichTokensMayBeAskedFor(t *testing.T) {
	for _, c := range []struct {
		token Token
		want  string
	}{
		{Token{User: "ada+ci@corp.test", Role: Reader}, ""},
		{Token{User: "ci/notes:main", Role: Admin, Expires: time.Now().Add(time.Hour)}, ""},
		{Token{User: strings.Repeat("a", 200), Role: Reader}, ""},
		{Token{User: strings.Repeat("a", 201), Role: Reader}, "a user's name"},
		{Token{User: "", Role: Reader}, "a user's name"},
		{Token{User: "-ada", Role: Reader}, "a user's name"},
		{Token{User: "at 127.0.0.1", Role: Reader}, "a user's name"},
		{Token{User: "ada\n", Role: Reader}, "a user's name"},
		{Token{User: "ada", Role: Reader, Expires: time.Now().Add(-time.Hour)}, "in the future"},
		{Token{User: "ada", Role: Anyone}, "not a role"},
		{Token{User: "ada", Role: "root"}, "not a role"},
	} {
		wantError(t, fmt.Sprintf("%+v", c.token), c.token.Check(), c.want)
	}
}

func TestAnIssuersSettingsAreChecked(t *testing.T) {
	issuer := func(grants ...Grant) Issuer { return Issuer{URL: "https://id.test", Audience: "vet", Grants: grants} }
	everyone := Grant{Role: Reader}
	team := Grant{Role: Admin, Claims: map[string]string{"groups": "security"}}
	for name, c := range map[string]struct {
		issuer             Issuer
		forPeople, forJobs string
	}{
		"claims":       {issuer(team), "", ""},
		"no claims":    {issuer(team, everyone), "", "every job of every customer"},
		"no grants":    {issuer(), "needs issuer, audience and roles", "needs issuer, audience and roles"},
		"no audience":  {Issuer{URL: "https://id.test", Grants: []Grant{team}}, "needs issuer", "needs issuer"},
		"unknown role": {issuer(Grant{Role: "root"}), "not a role", "not a role"},
	} {
		wantError(t, name+", for people", c.issuer.CheckForPeople(), c.forPeople)
		wantError(t, name+", for jobs", c.issuer.CheckForJobs(), c.forJobs)
	}
}

func TestAPatternMustFitAWholeClaim(t *testing.T) {
	for _, c := range []struct {
		claim   any
		pattern string
		want    bool
	}{
		{"acme/notes", "acme/notes", true},
		{"acme/notes", "acme/*", true},
		{"acme/notes-fork", "acme/notes", false},
		{"not-acme/notes", "acme/*", false},
		{"ada@corp-test", "*@corp.test", false},
		{"acme/notes\n", "acme/notes", false},
		{[]any{"staff", "security"}, "security", true},
		{[]any{"staff"}, "security", false},
		{true, "true", true},
		{nil, "*", false},
	} {
		if got := claimMatches(c.claim, c.pattern); got != c.want {
			t.Errorf("%v against %q: got %t", c.claim, c.pattern, got)
		}
	}
}

func TestClaimsGiveANameAndTheGreatestRole(t *testing.T) {
	type claims = map[string]any
	issuer := Issuer{Grants: []Grant{
		{Role: Admin, Claims: map[string]string{"email": "*@corp.test", "groups": "security"}},
		{Role: Reader, Claims: map[string]string{"email": "*@corp.test"}},
	}}
	const ada = "ada@corp.test"
	for _, c := range []struct {
		claims  claims
		want    Caller
		problem string
	}{
		{claims{"email": ada}, Caller{User: ada, Role: Reader}, ""},
		{claims{"email": ada, "groups": []any{"security"}}, Caller{User: ada, Role: Admin}, ""},
		{claims{"email": ada, "email_verified": "true"}, Caller{User: ada, Role: Reader}, ""},
		{claims{"email": ada, "email_verified": false}, Caller{}, `no verified claim "email"`},
		{claims{"email": "eve@other.test", "groups": "security"}, Caller{}, "eve@other.test has no role here"},
	} {
		what := fmt.Sprint(c.claims)
		got, err := issuer.callerWith(c.claims, "email")
		wantError(t, what, err, c.problem)
		if !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %+v, want %+v", what, got, c.want)
		}
	}

	issuer.User = "login"
	_, err := issuer.callerWith(claims{"login": "eve", "email": ada, "email_verified": false}, "email")
	wantError(t, "an unverified address in a grant", err, "eve has no role here")
}

func TestGroupsAreAskedForWhereTheyAreNeededAndOffered(t *testing.T) {
	byGroup := []Grant{{Role: Admin, Claims: map[string]string{"groups": "security"}}}
	for _, c := range []struct {
		issuer        Issuer
		offered, want string
	}{
		{Issuer{Grants: byGroup}, "openid groups", "openid email profile groups"},
		{Issuer{Grants: byGroup}, "openid email", "openid email profile"},
		{Issuer{Grants: []Grant{{Role: Reader}}}, "openid groups", "openid email profile"},
		{Issuer{Grants: byGroup, Scopes: []string{"teams", "openid"}}, "groups", "openid teams"},
	} {
		if got := strings.Join(c.issuer.scopesAmong(strings.Fields(c.offered)), " "); got != c.want {
			t.Errorf("%+v asks for %q, want %q", c.issuer, got, c.want)
		}
	}
	_, err := Issuer{Grants: byGroup}.callerWith(map[string]any{"email": "ada@corp.test"}, "email")
	wantError(t, "no groups", err, `sent no claim "groups"`)
}

func TestBothFormsOfAWorkflowsSubjectAreKnown(t *testing.T) {
	const byName, byID = "repo:acme/notes:ref:refs/heads/main", "repo:acme@12/notes@345:ref:refs/heads/main"
	for _, c := range []struct{ pattern, subject, user string }{
		{byName, byName, byName},
		{byName, byID, byName},
		{"repo:acme/*", byID, byName},
		{byID, byID, byID},
		{"repo:acme@12/*", byID, byID},
		{byID, byName, ""},
		{byID, "repo:acme@99/notes@345:ref:refs/heads/main", ""},
		{byName, "repo:acme@12/notes-fork@345:ref:refs/heads/main", ""},
		{byName, "repo:acme/notes:ref:refs/heads/main@1", ""},
	} {
		issuer := Issuer{Grants: []Grant{{Role: Submitter, Claims: map[string]string{"sub": c.pattern}}}}
		if got, _ := issuer.jobWith(map[string]any{"sub": c.subject}); got.User != c.user {
			t.Errorf("%s under %s is %q, want %q", c.subject, c.pattern, got.User, c.user)
		}
	}
}
