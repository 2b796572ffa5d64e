package advisories

import (
	"encoding/json"
	"slices"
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
		{
			ecosystem: "npm",
			affected:  `"ranges": [{"type": "SEMVER", "events": [{"introduced": "1.0.16"}]}]`,
			hit:       []string{"1.0.16", "1.10.0"},
			clear:     []string{"1.0.9", "1.0.16-rc.1"},
		},
		{
			ecosystem: "npm",
			affected:  `"versions": ["2.4.12", "2.4.10"]`,
			hit:       []string{"2.4.10"},
			clear:     []string{"2.4.11"},
		},
		{
			ecosystem: "npm",
			affected: `"ranges": [{"type": "SEMVER", "events": [{"fixed": "3.0.0"}, {"introduced": "2.0.0"}, ` +
				`{"fixed": "1.2.0"}, {"introduced": "0"}]}]`,
			hit:   []string{"0.0.0-a", "1.1.9", "2.0.0"},
			clear: []string{"1.2.0", "3.0.0"},
		},
		{
			ecosystem: "npm",
			affected: `"ranges": [{"type": "SEMVER", "events": [{"introduced": "0"}, {"limit": "2.0.0"}]}, ` +
				`{"type": "GIT", "events": [{"introduced": "0"}]}]`,
			hit:   []string{"1.9.0"},
			clear: []string{"2.0.0"},
		},
		{
			ecosystem: "PyPI",
			affected: `"ranges": [{"type": "ECOSYSTEM", ` +
				`"events": [{"introduced": "1.0"}, {"last_affected": "1.10"}]}]`,
			hit:   []string{"1.0.0", "1.9.post1", "1.10"},
			clear: []string{"1.0rc1", "1.10.post1"},
		},
		{
			ecosystem: "Go",
			affected:  `"ranges": [{"type": "SEMVER", "events": [{"introduced": "0"}, {"fixed": "0.2.0"}]}]`,
			hit:       []string{"v0.1.9", "v0.0.0-20240101000000-abcdefabcdef"},
			clear:     []string{"v0.2.0"},
		},
	} {
		r := parse(t, `{"affected": [{"package": {"ecosystem": "`+c.ecosystem+`", "name": "a"}, `+c.affected+`}]}`)
		for _, version := range slices.Concat(c.hit, c.clear) {
			got, _ := r.affects(reports.Package{Ecosystem: c.ecosystem, Name: "a", Version: version})
			if got != slices.Contains(c.hit, version) {
				t.Errorf("%s is affected: %v, by %s", version, got, c.affected)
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
		{critical, "fixed", false, reports.High},
		{critical, "last_affected", false, reports.Medium},
		{critical, "last_affected", true, reports.High},
		{`"database_specific": {"severity": "HIGH"}`, "fixed", false, reports.Medium},
		{`"database_specific": {"severity": "MODERATE"}`, "fixed", false, reports.Low},
		{`"database_specific": {"severity": "MODERATE"}`, "fixed", true, reports.Medium},
	} {
		r := parse(t, `{`+c.fields+`, "affected": [{"package": {"ecosystem": "PyPI", "name": "A_b"}, `+
			`"ranges": [{"events": [{"introduced": "0"}, {"`+c.end+`": "2"}]}]}]}`)
		found := judge(reports.Package{Ecosystem: "PyPI", Name: "a-b", Version: "1"}, c.own, []record{r})
		if len(found) != 1 || found[0].Severity != c.want {
			t.Errorf("%+v: %+v", c, found)
		}
	}
}

func TestOneAdvisoryUnderSeveralIDsIsOneFinding(t *testing.T) {
	const affected = `"affected": [{"package": {"ecosystem": "npm", "name": "a"},
		"ranges": [{"events": [{"introduced": "0"}, {"fixed": "2.0.0"},
			{"introduced": "3.0.0"}, {"fixed": "4.0.0"}]}]}]`
	records := []record{
		parse(t, `{"id": "A-1", "aliases": ["CVE-1"], `+affected+`}`),
		parse(t, `{"id": "B-1", "aliases": ["CVE-1"], `+affected+`}`),
		parse(t, `{"id": "MAL-1", "aliases": ["CVE-1"], `+affected+`}`),
	}
	found := judge(reports.Package{Ecosystem: "npm", Name: "a", Version: "1.0.0"}, false, records)
	if len(found) != 2 || found[0].Fix != "move to a 2.0.0 or later" || found[1].Rule != knownMalware.ID {
		t.Errorf("got %+v", found)
	}
}
