package policy

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"vet.invalid/vet/reports"
)

func askedRights() reports.Permissions {
	return reports.Permissions{
		Network:     []string{"notes.test:443"},
		Env:         []string{"KEY"},
		Credentials: map[string][]string{"KEY": {"notes.test"}},
		Places:      map[string][]string{"KEY": {"query:key"}},
	}
}

func TestAGrantThatCouldDoNothingIsRefused(t *testing.T) {
	const granted = "<nil>"
	for grant, told := range map[string]string{
		"network=https://notes.test":    "notes.test:443",
		"network=http://notes.test":     "notes.test:80",
		"network=notes.test":            "needs its port",
		"network=notes.test:https":      "not a host",
		"network=notes.test/api:443":    "not a host",
		"env=KEY@ntoes.test":            "not among its hosts",
		"env=KEY@notes.test,cookie:key": "a credential's place is",
		"client=roots":                  "sampling or elicitation",
		"host=notes.test:443":           "is not a right",
		"read=":                         "is not a right",
		"tool=absent":                   `lists no tool "absent"`,
		"read=~/.cursor/mcp.json":       "overlaps ~/.cursor",
		"write=/etc/*":                  "which no server may reach",
		"network=notes..test:443":       "not a host",
		"network=notes.test.:443":       "not a host",
		"network=-notes.test:443":       "not a host",
		"network=a.*.test:443":          "not a host",
		"network=10.0.0.256:443":        "not a host",
		"network=[0:0::1]:443":          "not a host",
		"network=notes.test:0":          "not a host",
		"network=notes.test:0443":       "not a host",
		"private=notes.test:443":        "with no port",
		"read=notes":                    "starts with / or ~/",
		"write=/data/*/notes":           "only the end",
		"env=KEY=value":                 "name alone",
		"exec= git":                     "a space",
		"autorun=src/main.js":           "runs by itself",
		"autorun=.git/hooks":            granted,
		"network=[::1]:443":             granted,
		"network=*:443":                 granted,
		"env=KEY@notes.test,path":       granted,
		"network=*.notes.test:8443":     granted,
		"network=127.0.0.1:5432":        granted,
		"read=~/.cursory":               granted,
	} {
		_, err := Amendment{Grant: []string{grant}}.Apply(askedRights(), t.TempDir())
		if !strings.Contains(fmt.Sprint(err), told) {
			t.Errorf("%s: %v, want %q", grant, err, told)
		}
	}
}

func TestWhatAnAmendmentLeaves(t *testing.T) {
	until := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		amendment Amendment
		want      string // the rights, bindings, places, withheld tools, and the rights that end
	}{
		{Amendment{}, "[env=KEY network=notes.test:443] map[KEY:[notes.test]] map[KEY:[query:key]] [] []"},
		{
			Amendment{Drop: []string{"network=notes.test:443", "tool=delete"}, Tools: []string{"delete"}},
			"[env=KEY] map[] map[KEY:[query:key]] [delete] []",
		},
		{
			Amendment{Drop: []string{"env=KEY"}, Grant: []string{"env=NEW@notes.test"}},
			"[env=NEW network=notes.test:443] map[NEW:[notes.test]] " +
				"map[KEY:[query:key] NEW:[header:authorization]] [] []",
		},
		{
			Amendment{Until: until},
			"[env=KEY network=notes.test:443] map[KEY:[notes.test]] map[KEY:[query:key]] [] [network=notes.test:443]",
		},
		{
			Amendment{Grant: []string{"exec=git"}, Until: until},
			"[env=KEY exec=git network=notes.test:443] map[KEY:[notes.test]] map[KEY:[query:key]] [] [exec=git]",
		},
	} {
		asked := askedRights()
		rights, err := c.amendment.Apply(asked, t.TempDir())
		if err != nil {
			t.Fatal(err)
		}
		ending := slices.Sorted(maps.Keys(rights.Expires))
		got := fmt.Sprint(FormatRights(rights), rights.Credentials, rights.Places, rights.Withheld, ending)
		if got != c.want {
			t.Errorf("%+v:\n got %s\nwant %s", c.amendment, got, c.want)
		}
		if fmt.Sprint(asked) != fmt.Sprint(askedRights()) {
			t.Errorf("%+v changed the rights that it was given", c.amendment)
		}
	}
}

func TestOnlyARightThatIsThereCanBeDropped(t *testing.T) {
	_, err := Amendment{Drop: []string{"network=other.test:443"}}.Apply(askedRights(), t.TempDir())
	if want := `it has only ["notes.test:443"]`; !strings.Contains(fmt.Sprint(err), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func TestARightEndsAtItsTime(t *testing.T) {
	end := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	rights := askedRights()
	rights.Expires = map[string]time.Time{"network=notes.test:443": end}
	if got := FormatRights(InForce(rights, end.Add(-time.Second))); len(got) != 2 {
		t.Errorf("before the end: %q", got)
	}
	if got := FormatRights(InForce(rights, end)); !slices.Equal(got, []string{"env=KEY"}) {
		t.Errorf("at the end: %q", got)
	}
}

func TestALinkDoesNotHideAProtectedPath(t *testing.T) {
	home := t.TempDir()
	link := t.TempDir() + "/link"
	if err := os.Symlink(home, link); err != nil {
		t.Fatal(err)
	}
	_, err := Amendment{Grant: []string{"read=" + link}}.Apply(reports.Permissions{}, home)
	if !strings.Contains(fmt.Sprint(err), "overlaps "+home) {
		t.Errorf("got %v", err)
	}
}

func TestARightThatWasSeenAndCanNeverMatchIsNamed(t *testing.T) {
	rights := reports.Permissions{Network: []string{"a..test:443", "*.b.test:443"},
		Private: []string{"db.b.test", "c.test"}}
	got := strings.Join(Unmatchable(rights), "\n")
	if strings.Count(got, "\n") != 1 || !strings.Contains(got, "network=a..test") ||
		!strings.Contains(got, "private=c.test") {
		t.Errorf("got %s", got)
	}
}

func TestSingleRightsGetAndLoseTheirEnds(t *testing.T) {
	end := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	asked := askedRights()
	asked.Expires = map[string]time.Time{"env=KEY": end}
	amendment := Amendment{
		Grant: []string{"exec=git"},
		Ends:  map[string]time.Time{"network=NOTES.test:443": end, "exec=git": end, "env=KEY": {}},
	}
	rights, err := amendment.Apply(asked, t.TempDir())
	got := fmt.Sprint(slices.Sorted(maps.Keys(rights.Expires)), err)
	if got != "[exec=git network=notes.test:443] <nil>" {
		t.Errorf("got %s", got)
	}
	_, err = Amendment{Ends: map[string]time.Time{"exec=git": end}}.Apply(asked, t.TempDir())
	if !strings.Contains(fmt.Sprint(err), "not among the rights") {
		t.Errorf("an end for what is not granted: %v", err)
	}
}
