package advisories

import (
	"encoding/json"
	"testing"

	"vet.invalid/vet/reports"
)

func parse(t *testing.T, text string) (r record) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &r); err != nil {
		t.Fatal(err)
	}
	return r
}

func TestWhichVersionsAreAffected(t *testing.T) {
	for _, c := range []struct {
		ecosystem, affected string
		hit, clear          []string
	}{
		{"npm", `"ranges": [{"type": "SEMVER", "events": [{"introduced": "1.0.16"}]}]`, []string{"1.0.16", "1.10.0"}, []string{"1.0.9", "1.0.16-rc.1"}},
		{"npm", `"versions": ["2.4.12", "2.4.10"]`, []string{"2.4.10"}, []string{"2.4.11"}},
		{"npm", `"ranges": [{"type": "SEMVER", "events": [{"fixed": "3.0.0"}, {"introduced": "2.0.0"}, {"fixed": "1.2.0"}, {"introduced": "0"}]}]`,
			[]string{"0.0.0-a", "1.1.9", "2.0.0"}, []string{"1.2.0", "3.0.0"}},
		{"npm", `"ranges": [{"type": "SEMVER", "events": [{"introduced": "0"}, {"limit": "2.0.0"}]}, {"type": "GIT", "events": [{"introduced": "0"}]}]`, []string{"1.9.0"}, []string{"2.0.0"}},
		{"PyPI", `"ranges": [{"type": "ECOSYSTEM", "events": [{"introduced": "1.0"}, {"last_affected": "1.10"}]}]`, []string{"1.0.0", "1.9.post1", "1.10"}, []string{"1.0rc1", "1.10.post1"}},
		{"Go", `"ranges": [{"type": "SEMVER", "events": [{"introduced": "0"}, {"fixed": "0.2.0"}]}]`, []string{"v0.1.9", "v0.0.0-20240101000000-abcdefabcdef"}, []string{"v0.2.0"}},
	} {
		r := parse(t, `{"affected": [{"package": {"ecosystem": "`+c.ecosystem+`", "name": "a"}, `+c.affected+`}]}`)
		for want, versions := range map[bool][]string{true: c.hit, false: c.clear} {
			for _, version := range versions {
				if got, _ := r.affects(reports.Package{Ecosystem: c.ecosystem, Name: "a", Version: version}); got != want {
					t.Errorf("%s is affected: %v, by %s", version, got, c.affected)
				}
			}
		}
	}
}

func TestSeverityGoesByRatingAndFix(t *testing.T) {
	const critical = `"severity": [{"score": "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H"}]`
	for _, c := range []struct {
		fields, end string
		own         bool
		want        reports.Severity
	}{
		{`"id": "MAL-2026-1"`, "limit", false, reports.Critical},
		{critical, "fixed", false, reports.High}, {critical, "last_affected", false, reports.Medium}, {critical, "last_affected", true, reports.High},
		{`"database_specific": {"severity": "HIGH"}`, "fixed", false, reports.Medium},
		{`"database_specific": {"severity": "MODERATE"}`, "fixed", false, reports.Low}, {`"database_specific": {"severity": "MODERATE"}`, "fixed", true, reports.Medium},
	} {
		r := parse(t, `{`+c.fields+`, "affected": [{"package": {"ecosystem": "PyPI", "name": "A_b"}, "ranges": [{"events": [{"introduced": "0"}, {"`+c.end+`": "2"}]}]}]}`)
		if found := judge(reports.Package{Ecosystem: "PyPI", Name: "a-b", Version: "1"}, c.own, []record{r}); len(found) != 1 || found[0].Severity != c.want {
			t.Errorf("%+v: %+v", c, found)
		}
	}
}
