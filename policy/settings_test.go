package policy

import (
	"fmt"
	"strings"
	"testing"

	"vet.invalid/vet/reports"
)

func wikiReport() *reports.Report {
	return &reports.Report{
		Launch: reports.Launch{
			Env:     map[string]string{"WIKI_URL": "https://wiki.internal.test", "SPACE": "docs", "KEY": "${KEY}"},
			Secrets: []string{"KEY"},
		},
		Permissions: reports.Permissions{
			Network:     []string{"wiki.internal.test:443"},
			Env:         []string{"KEY"},
			Credentials: map[string][]string{"KEY": {"wiki.internal.test"}},
		},
	}
}

func amended(t *testing.T, report *reports.Report, a Amendment) *reports.Report {
	t.Helper()
	a.Launch = report.Launch
	rights, err := a.Apply(report.Permissions, "/vet")
	if err != nil {
		t.Fatal(err)
	}
	report.Permissions = rights
	return report
}

func reach(rights reports.Permissions) string { return fmt.Sprint(rights.Network, rights.Credentials) }

func TestSettingAHostAgainMovesItsRightsAgain(t *testing.T) {
	report := amended(t, wikiReport(), Amendment{Set: []string{"WIKI_URL=https://a.test"}})
	report = amended(t, report, Amendment{Set: []string{"WIKI_URL=https://b.test"}})
	if got := reach(report.Permissions); got != "[b.test:443] map[KEY:[b.test]]" {
		t.Errorf("got %s", got)
	}
}

func TestAMadeUpHostThatNoCallReachedStillBringsItsRight(t *testing.T) {
	report := wikiReport()
	report.Permissions = reports.Permissions{}
	set := []string{"WIKI_URL=https://a.test"}
	if got := amended(t, report, Amendment{Set: set}).Permissions.Network; fmt.Sprint(got) != "[a.test:443]" {
		t.Errorf("got %s", got)
	}
	dropping := Amendment{Set: set, Drop: []string{"network=wiki.internal.test:443"}}
	if got := amended(t, wikiReport(), dropping).Permissions.Network; len(got) > 0 {
		t.Errorf("a right that was dropped came back as %s", got)
	}
}

func TestAUsersHostNeedsAPattern(t *testing.T) {
	report := wikiReport()
	_, err := Amendment{Launch: report.Launch, UserSettings: []string{"WIKI_URL"}}.Apply(report.Permissions, "/vet")
	if !strings.Contains(fmt.Sprint(err), "needs a pattern") {
		t.Errorf("got %v", err)
	}
}

func TestWhichValuesAUserMayGive(t *testing.T) {
	report := amended(t, wikiReport(), Amendment{UserSettings: []string{"WIKI_URL=*.corp.test", "SPACE=team/*"}})
	for _, c := range []struct{ name, value, want string }{
		{"WIKI_URL", "https://a.corp.test", "[a.corp.test:443] map[KEY:[a.corp.test]]"},
		{"WIKI_URL", "https://a.corp.test@evil.test", "is not within"},
		{"WIKI_URL", "https://evil.test/a.corp.test", "is not within"},
		{"WIKI_URL", "https://me:${OTHER}@a.corp.test", "not approved to hold"},
		{"SPACE", "team/blue", "[wiki.internal.test:443]"},
		{"SPACE", "team/../board", "is not within"},
		{"KEY", "other", "the approval fixes KEY"},
	} {
		_, rights, err := ForUser("wiki", report.Launch, report.Permissions, map[string]string{c.name: c.value})
		if got := fmt.Sprint(reach(rights), err); !strings.Contains(got, c.want) {
			t.Errorf("%s=%s: got %s", c.name, c.value, got)
		}
	}
}

func TestAnUpdateInheritsTheAdminsSettings(t *testing.T) {
	approved := amended(t, wikiReport(), Amendment{Set: []string{"WIKI_URL=https://a.test", "SPACE=board"}})
	update := wikiReport()
	update.Launch.Env["SPACE"] = "changed-on-purpose"
	rights := InheritSettings(update, approved)
	if got := fmt.Sprint(rights.Network, rights.Settings); got != "[a.test:443] map[WIKI_URL:https://a.test]" {
		t.Errorf("got %s", got)
	}
}

func TestAMadeUpValueBarsAPass(t *testing.T) {
	for value, want := range map[string]reports.Verdict{"example": reports.Review, "/workspace": reports.Pass} {
		report := &reports.Report{Sandbox: "native", Launch: reports.Launch{Env: map[string]string{"WHERE": value}}}
		report.Launch.MadeUp.Env = []string{"WHERE"}
		Default().Judge(report)
		if report.Verdict != want {
			t.Errorf("%s: %s, because %s", value, report.Verdict, report.Reason)
		}
	}
}
