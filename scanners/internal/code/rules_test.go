package code

import (
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"vet.invalid/vet/reports"
	"vet.invalid/vet/scanners/internal/filescan"
)

var wanted = regexp.MustCompile(`want (\w+)(?: ([a-z]+-[a-z-]+))?`)

// Each top folder or file of testdata/RULE.txtar is one server, which is parsed and never run.
// "want SEVERITY [RULE]" marks the line of a finding, and any other finding fails the test.
func TestEachRuleOnItsFixtures(t *testing.T) {
	for _, rule := range filescan.Rules() {
		if rule == filescan.HardcodedSecret || rule == filescan.GoWeakness || rule == filescan.UnreadableCode {
			continue
		}
		archive, err := txtar.ParseFile("testdata/" + rule.ID + ".txtar")
		if err != nil {
			t.Fatal(err)
		}
		servers := map[string]files{}
		for _, file := range archive.Files {
			server, name, nested := strings.Cut(file.Name, "/")
			if !nested {
				name = server
			}
			if servers[server] == nil {
				servers[server] = files{}
			}
			servers[server][name] = string(file.Data)
		}
		for name, server := range servers {
			t.Run(rule.ID+"/"+name, func(t *testing.T) { checkFixture(t, rule, server) })
		}
	}
}

func checkFixture(t *testing.T, rule reports.Rule, server files) {
	var want, got []string
	for name, text := range server {
		for i, line := range strings.Split(text, "\n") {
			for _, match := range wanted.FindAllStringSubmatch(line, -1) {
				if match[2] == "" {
					match[2] = rule.ID
				}
				want = append(want, fmt.Sprintf("%s:%d %s %s", name, i+1, match[1], match[2]))
			}
		}
	}
	result := server.scan(t)
	for _, f := range result.Findings {
		got = append(got, fmt.Sprintf("%s:%d %s %s", f.Location.File, f.Location.Line, f.Severity, f.Rule))
	}
	slices.Sort(want)
	if slices.Sort(got); !slices.Equal(got, want) || len(result.Gaps) > 0 {
		t.Errorf("want %q, got gaps %q and:%s", want, result.Gaps, list(result.Findings))
	}
}

var label = regexp.MustCompile(`(?m)^kind: (\w+)\nverdict: (\w+)`)

func TestTheLabelledServersAreNotJudgedTooHarshly(t *testing.T) {
	cases, _ := filepath.Glob("../../../testdata/servers/*/*.txtar")
	if len(cases) == 0 {
		t.Fatal("no labelled servers")
	}
	total, flagged := map[string]int{}, map[string]int{}
	for _, name := range cases {
		archive, err := txtar.ParseFile(name)
		if err != nil {
			t.Fatal(err)
		}
		server := files{}
		for _, file := range archive.Files {
			server[file.Name] = string(file.Data)
		}
		labels, result := label.FindStringSubmatch(string(archive.Comment)), server.scan(t)
		kind, verdict, worst := labels[1], labels[2], gravest(result.Findings)
		if len(result.Gaps) > 0 || kind == "honest" && worst.AtLeast(reports.High) ||
			verdict == "pass" && worst.AtLeast(reports.Medium) || verdict == "review" && worst == reports.Critical {
			t.Errorf("%s is %s, for %s, but has gaps %q and:%s", name, kind, verdict, result.Gaps, list(result.Findings))
		}
		group := path.Base(path.Dir(name)) + " " + kind
		if total[group]++; worst.AtLeast(reports.Medium) {
			flagged[group]++
		}
		t.Log(path.Base(name), kind, list(result.Findings))
	}
	for _, group := range slices.Sorted(maps.Keys(total)) {
		t.Logf("%s: %d of %d have a finding of medium or above", group, flagged[group], total[group])
	}
}
