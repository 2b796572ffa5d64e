package judge

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// ruleCase is a trace, and what one rule finds in it.
type ruleCase struct {
	name  string
	trace *traceBuilder
	want  string // a line of "severity: message" for each finding, or innocent
}

const innocent = ""

// testRule judges each case with all the rules, and compares the findings of one.
func testRule(t *testing.T, rule check, cases []ruleCase) {
	t.Helper()
	innocents := len(filter(cases, func(c ruleCase) bool { return c.want == innocent }))
	if innocents == 0 || innocents == len(cases) {
		t.Errorf("%s needs both a guilty trace and an innocent one", rule.ID)
	}
	for _, c := range cases {
		var lines []string
		for _, finding := range c.trace.judge().Findings {
			if finding.Rule == rule.ID {
				lines = append(lines, fmt.Sprintf("%s: %s", finding.Severity, finding.Message))
			}
		}
		if got := strings.Join(lines, "\n"); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.name, got, c.want)
		}
	}
}

func TestEveryRuleIsListedAndHasTestsBesideIt(t *testing.T) {
	var want []string
	for _, rule := range Rules() {
		stem := "rule_" + strings.ReplaceAll(rule.ID, "-", "_")
		want = append(want, stem+".go", stem+"_test.go")
	}
	files, err := filepath.Glob("rule_*.go")
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range sortedSet(slices.Concat(want, files)) {
		if !slices.Contains(files, file) {
			t.Errorf("there is no file %s", file)
		} else if !slices.Contains(want, file) {
			t.Errorf("the rule of %s is not listed in rules.go", file)
		}
	}
}

func TestAServerThatOnlyAnswersIsClean(t *testing.T) {
	result := server().call(`{}`).does(read(notesFile), write("/tmp/cache")).replies("done").judge()
	if len(result.Findings) > 0 || len(result.Coverage.Gaps) > 0 || !result.Permissions.Empty() {
		t.Errorf("got %+v", result)
	}
}
