package secrets

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"vet.invalid/vet/internal/credential"
	"vet.invalid/vet/reports"
)

const realToken = "real-token-0123456789"

var standInPattern = regexp.MustCompile(`^nk_[0-9a-f]{16}$`)

func notesNeeds() Needs {
	return Needs{
		Server:   "notes",
		Required: []string{"NOTES_TOKEN"},
		Shapes:   map[string]credential.Shape{"NOTES_TOKEN": {Prefix: "nk_", Alphabet: credential.Hex, Length: 16}},
		Permissions: reports.Permissions{
			Env:         []string{"NOTES_TOKEN"},
			Credentials: map[string][]string{"NOTES_TOKEN": {"api.notes.test"}},
			Places:      map[string][]string{"NOTES_TOKEN": {"header:authorization"}},
		},
	}
}

// gather returns a server's credentials, and what the user was told.
func gather(t *testing.T, needs Needs, sources Sources) (Set, []string) {
	t.Helper()
	var said []string
	sources.Say = func(format string, values ...any) { said = append(said, fmt.Sprintf(format, values...)) }
	set, err := Gather(t.Context(), needs, sources)
	if err != nil {
		t.Fatal(err)
	}
	return set, said
}

func TestWhoHoldsTheRealValue(t *testing.T) {
	t.Setenv("NOTES_TOKEN", realToken)
	for _, c := range []struct {
		name                 string
		change               func(*Needs)
		holdsReal, isProxied bool
	}{
		{"it has a place", func(*Needs) {}, false, true},
		{"it has no place", func(n *Needs) { n.Permissions.Places = nil }, true, false},
		{"the server is remote", func(n *Needs) { n.IsRemote = true }, true, false},
		{"the right was dropped", func(n *Needs) { n.Permissions.Env = nil }, false, false},
	} {
		needs := notesNeeds()
		c.change(&needs)
		set, _ := gather(t, needs, Sources{})
		held := set.Held["NOTES_TOKEN"]
		if (held == realToken) != c.holdsReal || standInPattern.MatchString(held) == c.holdsReal {
			t.Errorf("%s: the server holds %s", c.name, held)
		}
		isProxied := len(set.Proxied) == 1 && set.Proxied[0].StandIn == held &&
			set.Proxied[0].Secret.Current(t.Context()) == realToken
		if isProxied != c.isProxied {
			t.Errorf("%s: the proxy has %v", c.name, set.Proxied)
		}
	}
}

func TestEachKindOfSource(t *testing.T) {
	file := filepath.Join(t.TempDir(), "token")
	if err := os.WriteFile(file, []byte("from a file\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("NOTES_TOKEN", "from its variable")
	t.Setenv("OTHER", "from another variable")
	for source, want := range map[string]string{
		"":                            "from its variable",
		"env:OTHER":                   "from another variable",
		"file:" + file:                "from a file",
		"command:echo from a command": "from a command",
	} {
		set, _ := gather(t, notesNeeds(), Sources{ByName: map[string]string{"NOTES_TOKEN": source}})
		if got := set.Proxied[0].Secret.Current(t.Context()); got != want {
			t.Errorf("%q gave %q", source, got)
		}
	}
	_, err := Gather(t.Context(), notesNeeds(), Sources{ByName: map[string]string{"NOTES_TOKEN": "command:exit 3"}})
	if err == nil || err.Error() != "read the credential NOTES_TOKEN: exit status 3" {
		t.Errorf("a command that fails gave %v", err)
	}
}

func TestWhatTheUserIsTold(t *testing.T) {
	t.Setenv("NOTES_TOKEN", "")
	const (
		unused = `notes is not approved to hold NOTE_TOKEN, so that --credential is not used` +
			` (did you mean "NOTES_TOKEN"?)`
		unset = "notes: NOTES_TOKEN is not set, so its requests will not be authorised. " +
			"Set it, or add --credential NOTES_TOKEN=file:PATH"
	)
	sources := Sources{ByName: map[string]string{"NOTE_TOKEN": "env:OTHER"}}
	if _, said := gather(t, notesNeeds(), sources); !slices.Equal(said, []string{unused, unset}) {
		t.Errorf("it said %q", said)
	}
	sources.AreShared = true
	if _, said := gather(t, notesNeeds(), sources); !slices.Equal(said, []string{unset}) {
		t.Errorf("of shared sources it said %q", said)
	}
}

func TestMaskSparesAValueAsShortAsAWord(t *testing.T) {
	set := Set{actual: map[string]*token{"TOKEN": {values: []string{realToken}}, "USER": {values: []string{"admin"}}}}
	if got := set.Mask("admin has " + realToken); got != "admin has [vet removed a credential]" {
		t.Errorf("got %q", got)
	}
}

func TestAReferenceThatTheClientLeftIsNoValue(t *testing.T) {
	for _, value := range []string{"${NOTES_TOKEN}", "${env:NOTES_TOKEN}"} {
		t.Setenv("NOTES_TOKEN", value)
		if set, _ := gather(t, notesNeeds(), Sources{}); !slices.Equal(set.Unset, []string{"NOTES_TOKEN"}) {
			t.Errorf("%s: unset are %q", value, set.Unset)
		}
	}
}

func TestAnOptionalCredentialIsNamedToo(t *testing.T) {
	t.Setenv("NOTES_TOKEN", "")
	needs := notesNeeds()
	needs.Required = nil
	const want = "notes: NOTES_TOKEN is not set. It starts without, but some of its tools may need it"
	if set, said := gather(t, needs, Sources{}); !slices.Equal(said, []string{want}) || len(set.Held) > 0 {
		t.Errorf("it said %q, and the server holds %v", said, set.Held)
	}
}
