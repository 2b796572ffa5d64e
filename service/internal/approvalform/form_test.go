package approvalform

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"vet.invalid/vet/policy"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/service/internal/operations"
)

// wiki has the rights 0 (a credential) and 1 (a made-up host), the tool 2, the withheld tool 3, and the setting 0.
func wiki() Proposal {
	rights := reports.Permissions{
		Network:     []string{"wiki.internal.test:443"},
		Env:         []string{"KEY"},
		Credentials: map[string][]string{"KEY": {"wiki.internal.test"}},
		Places:      map[string][]string{"KEY": {"path"}},
		Withheld:    []string{"share"},
	}
	report := &reports.Report{
		Surface: []byte(`{"tools": [{"name": "read"}, {"name": "share"}]}`),
		Labels:  map[string][]string{"read": {"private"}},
		Launch:  reports.Launch{Env: map[string]string{"URL": "https://wiki.internal.test", "KEY": "${KEY}"}},
	}
	return Proposal{Report: report, Rights: rights, Endorsement: "seconded"}
}

// signed returns, in words, the rights to which some fields lead, or else the error.
func signed(t *testing.T, p Proposal, fields string) string {
	t.Helper()
	form := New(p)
	typed, err := url.ParseQuery("basis=" + form.Basis + "&" + fields)
	if err != nil {
		t.Fatal(err)
	}
	d, own, err := form.Decision(typed)
	if err != nil {
		return err.Error()
	}
	if d.Second != p.Endorsement {
		t.Errorf("it seconds %q", d.Second)
	}
	amendment := policy.Amendment{Grant: d.Grant, Drop: d.Drop, Ends: d.Ends, Set: d.Set, UserSettings: d.UserSettings,
		Labels: d.Labels, Launch: p.Report.Launch, Tools: []string{"read", "share"}}
	rights, err := amendment.Apply(p.Rights, t.TempDir())
	if err != nil {
		return err.Error()
	}
	return operations.RightsInWords(rights) + " " + fmt.Sprint(own)
}

func TestWhatTheFieldsAmountTo(t *testing.T) {
	const asShown = "keep=0&keep=1&keep=2&"
	for fields, want := range map[string]string{
		"": "env=KEY, network=wiki.internal.test:443, KEY to wiki.internal.test, not the tool share []",

		"value-0=https://wiki.internal.test":               "wiki.internal.test, not the tool share []",
		"value-0=+https://a.test+&ends-1=2099-01-02":       "network=a.test:443 until 2099-01-02, KEY to a.test",
		"value-0=https://a.test&private-0=on":              "network=a.test:443, private=a.test",
		"value-0=https://x.a.test&pattern-0=*.a.test":      "by each user to *.a.test [URL=https://x.a.test]",
		"value-0=&pattern-0=https://*.a.test&private-0=on": "private=*.a.test",
		"value-0=&per-user-0=on":                           "needs a pattern",
		"value-0=":                                         "is empty",
		"grant=+exec%3Dgit%0D%0A%0D%0A&until=2099-01-02":   "exec=git until 2099-01-02, network",
		"until=2099-01-02":                                 "test:443 until 2099-01-02",
		"ends-0=2020-01-02":                                "not in the future",
		"labels-2=&labels-2=sends&labels-2=odd":            "read labelled sends []",
		"labels-2=":                                        "read labelled none []",
	} {
		if got := signed(t, wiki(), asShown+fields); !strings.Contains(got, want) {
			t.Errorf("%s:\n got %s\nwant %s", fields, got, want)
		}
	}
	if got := signed(t, wiki(), "keep=0&keep=3&keep=9"); got != "env=KEY, not the tool read []" {
		t.Errorf("with other ticks: %s", got)
	}
}

func TestAnEndDateStaysUntilItIsTakenAway(t *testing.T) {
	p := wiki()
	p.Rights.Expires = map[string]time.Time{"env=KEY": time.Date(2020, 1, 2, 12, 0, 0, 0, time.UTC)}
	for fields, want := range map[string]string{
		"keep=0&keep=1&ends-0=2020-01-02":                                    "env=KEY until 2020-01-02T12:00:00Z,",
		"keep=0&keep=1&ends-0=2020-01-02&grant=env%3DKEY@wiki.internal.test": "env=KEY until 2020-01-02T12:00:00Z,",
		"keep=0&keep=1&ends-0=":                                              "env=KEY,",
	} {
		if got := signed(t, p, fields); !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %s", fields, got)
		}
	}
}

func TestWhatAnAdminAddedIsOfferedToAnUpdateOfTheSameSource(t *testing.T) {
	granted := &reports.Report{Source: "npm:wiki", Permissions: reports.Permissions{
		Env:         []string{"KEY"},
		Network:     []string{"files.test:443"},
		Credentials: map[string][]string{"KEY": {"files.test"}},
	}}
	for source, want := range map[string]string{
		"npm:wiki":  "network=files.test:443 true; env=KEY@files.test true; ",
		"npm:other": "network=files.test:443 false; env=KEY@files.test false; ",
	} {
		p := wiki()
		p.Endorsement = ""
		p.Report.Source = source
		p.Before = &operations.Predecessor{Granted: granted}
		got := ""
		for _, row := range New(p).Rights[2:] {
			got += fmt.Sprintf("%s %t; ", row.grant, row.Ticked)
		}
		if got != want {
			t.Errorf("from %s: %s", source, got)
		}
	}
}

func TestTicksApplyOnlyToTheRowsThatWereShown(t *testing.T) {
	other := wiki()
	other.Rights.Network = []string{"other.test:443"}
	form := New(wiki())
	stale := url.Values{"basis": {New(other).Basis}, "keep": {"3"}}
	if _, _, err := form.Decision(stale); !strings.Contains(fmt.Sprint(err), "changed while") {
		t.Errorf("a stale approval: %v", err)
	}
	form.Restore(stale)
	if !form.Rights[0].Ticked || form.Tools[1].Ticked {
		t.Errorf("stale ticks were restored: %+v", form)
	}
	form.Restore(url.Values{"basis": {form.Basis}, "keep": {"3"}})
	if form.Rights[0].Ticked || form.Tools[0].Ticked || !form.Tools[1].Ticked {
		t.Errorf("the ticks were not restored: %+v", form)
	}
}
