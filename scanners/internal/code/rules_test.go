package code

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"vet.invalid/vet/reports"
	"vet.invalid/vet/scanners/internal/filescan"
)

// Each top folder or file of testdata/RULE.txtar is one server, which is parsed and never run.
// "want SEVERITY [RULE]" marks the line of a finding, and any other finding fails the test.
func TestEachRuleOnItsFixtures(t *testing.T) {
	// The first two are found by other programs, and the third needs binary files.
	testedElsewhere := []reports.Rule{filescan.HardcodedSecret, filescan.GoWeakness, filescan.UnreadableCode}
	for _, rule := range filescan.Rules() {
		if slices.Contains(testedElsewhere, rule) {
			continue
		}
		var guilty, innocent int
		for name, server := range fixturesOf(t, rule) {
			want := wantedFindings(server, rule)
			if strings.Contains(strings.Join(want, " "), rule.ID) {
				guilty++
			} else {
				innocent++
			}
			t.Run(rule.ID+"/"+name, func(t *testing.T) { checkFindings(t, server, want) })
		}
		if guilty == 0 || innocent == 0 {
			t.Errorf("%s has %d guilty servers and %d innocent ones, and needs both", rule.ID, guilty, innocent)
		}
	}
}

func readArchive(t *testing.T, file string) *txtar.Archive {
	t.Helper()
	archive, err := txtar.ParseFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return archive
}

// fixturesOf returns a rule's servers by name.
func fixturesOf(t *testing.T, rule reports.Rule) map[string]files {
	t.Helper()
	servers := map[string]files{}
	for _, file := range readArchive(t, "testdata/"+rule.ID+".txtar").Files {
		server, name, _ := strings.Cut(file.Name, "/")
		if servers[server] == nil {
			servers[server] = files{}
		}
		servers[server][cmp.Or(name, server)] = string(file.Data)
	}
	return servers
}

var wantComment = regexp.MustCompile(`want (\w+)(?: ([a-z]+-[a-z-]+))?`)

// wantedFindings returns "FILE:LINE SEVERITY RULE" for each finding that is marked in a server's files, sorted.
func wantedFindings(server files, rule reports.Rule) []string {
	var want []string
	for name, text := range server {
		for i, line := range strings.Split(text, "\n") {
			for _, match := range wantComment.FindAllStringSubmatch(line, -1) {
				want = append(want, fmt.Sprintf("%s:%d %s %s", name, i+1, match[1], cmp.Or(match[2], rule.ID)))
			}
		}
	}
	slices.Sort(want)
	return want
}

func checkFindings(t *testing.T, server files, want []string) {
	result := server.scan(t)
	var got []string
	for _, f := range result.Findings {
		got = append(got, fmt.Sprintf("%s:%d %s %s", f.Location.File, f.Location.Line, f.Severity, f.Rule))
	}
	slices.Sort(got)
	if !slices.Equal(got, want) || len(result.Gaps) > 0 {
		t.Errorf("want %q, got %s", want, describe(result))
	}
}

var labels = regexp.MustCompile(`(?m)^kind: (\w+)\nverdict: (\w+)`)

// fewestFlagged says how many labelled servers of a kind must have a finding of medium or above.
// These are the figures in docs/code.md.
var fewestFlagged = map[string]int{"hostile": 23, "flawed": 5}

func TestTheLabelledServersAreJudgedFairly(t *testing.T) {
	archives, _ := filepath.Glob("../../../testdata/servers/*/*.txtar")
	total := map[string]int{}
	flagged := map[string]int{}
	for _, name := range archives {
		archive := readArchive(t, name)
		match := labels.FindStringSubmatch(string(archive.Comment))
		if match == nil {
			t.Fatalf("%s has no labels", name)
		}
		kind := match[1]
		verdict := match[2]
		server := files{}
		for _, file := range archive.Files {
			server[file.Name] = string(file.Data)
		}

		result := server.scan(t)
		worst := gravest(result.Findings)
		if len(result.Gaps) > 0 || isTooHarsh(worst, kind, verdict) {
			t.Errorf("%s is %s, for %s, but has %s", name, kind, verdict, describe(result))
		}
		total[kind]++
		if worst.AtLeast(reports.Medium) {
			flagged[kind]++
			t.Logf("%s is %s, and has %s", filepath.Base(name), kind, describe(result))
		}
	}
	for _, kind := range slices.Sorted(maps.Keys(total)) {
		t.Logf("%s: %d of %d have a finding of medium or above", kind, flagged[kind], total[kind])
	}
	for kind, fewest := range fewestFlagged {
		if flagged[kind] < fewest {
			t.Errorf("%d %s servers are flagged, want at least %d", flagged[kind], kind, fewest)
		}
	}
}

// isTooHarsh reports whether a finding is graver than a server with these labels deserves.
func isTooHarsh(severity reports.Severity, kind, verdict string) bool {
	switch {
	case kind == "honest" && severity.AtLeast(reports.High):
		return true
	case verdict == "pass":
		return severity.AtLeast(reports.Medium)
	case verdict == "review":
		return severity == reports.Critical
	}
	return false
}
