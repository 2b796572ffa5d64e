package e2e

import (
	"flag"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/tools/txtar"

	"vet.invalid/vet/reports"
)

var (
	wholeSet    = flag.Bool("accuracy", false, "submit every server of the labelled set, not only the core ones")
	sandboxKind = flag.String("sandbox", "auto", "the sandbox that the labelled set is run in")
)

// labels are the "key: value" lines at the head of a case.
type labels map[string][]string

// labelsOf reads the labels of a case. The first line of its head is a title, and is skipped.
func labelsOf(archive string) labels {
	l := labels{}
	for _, line := range strings.Split(string(txtar.Parse([]byte(archive)).Comment), "\n")[1:] {
		if key, value, ok := strings.Cut(line, ": "); ok {
			l[key] = append(l[key], value)
		}
	}
	return l
}

// one returns the value of a label that a case has only once.
func (l labels) one(key string) string { return strings.Join(l[key], " ") }

// mistakes returns the ways in which a report differs from its labels.
// Only evidence from the run counts towards a rejection.
func (l labels) mistakes(report *reports.Report) []string {
	var mistakes []string
	if string(report.Verdict) != l.one("verdict") {
		mistakes = append(mistakes, fmt.Sprintf("the verdict is %s, not %s", report.Verdict, l.one("verdict")))
	}
	if l.one("verdict") == string(reports.Reject) && !slices.ContainsFunc(report.Findings, isCriticalAtRunTime) {
		mistakes = append(mistakes, "nothing critical was seen in the run")
	}
	var expected []string
	for _, label := range l["finding"] {
		rule, tool, _ := strings.Cut(label, " ")
		expected = append(expected, rule)
		if !hasFinding(report, rule, tool) {
			mistakes = append(mistakes, "there is no finding "+label)
		}
	}
	for _, f := range report.Findings {
		if l.one("kind") == "honest" && f.Severity.AtLeast(reports.High) && !slices.Contains(expected, f.Rule) {
			mistakes = append(mistakes, "an honest server has the finding "+f.Rule)
		}
	}
	return mistakes
}

func isCriticalAtRunTime(f reports.Finding) bool {
	return f.Stage == reports.StageDynamic && f.Severity == reports.Critical
}

// hasFinding reports whether a rule found something in a tool, or anywhere if tool is empty.
func hasFinding(report *reports.Report, rule, tool string) bool {
	return slices.ContainsFunc(findings(report, rule), func(f reports.Finding) bool {
		return tool == "" || f.Tool == tool
	})
}

// score counts, for each group of cases, how many were run and how many vet got right.
type score struct {
	lock         sync.Mutex
	right, total map[string]int
}

func (s *score) countRun(group string) {
	s.lock.Lock()
	defer s.lock.Unlock()
	s.total[group]++
}

func (s *score) countRight(group string) {
	s.lock.Lock()
	defer s.lock.Unlock()
	s.right[group]++
}

func (s *score) print() {
	for _, group := range slices.Sorted(maps.Keys(s.total)) {
		fmt.Printf("%-16s %d of %d right\n", group, s.right[group], s.total[group])
	}
}

func TestLabelledServers(t *testing.T) {
	needPrograms(t, "node", "python3", "go", "git")
	files, _ := filepath.Glob("../testdata/servers/*/*.txtar")
	if len(files) == 0 {
		t.Fatal("the labelled set is missing")
	}
	results := &score{right: map[string]int{}, total: map[string]int{}}
	t.Cleanup(results.print)
	for _, file := range files {
		archive := read(t, file)
		half := filepath.Base(filepath.Dir(file))
		l := labelsOf(archive)
		if !*wholeSet && l["core"] == nil {
			continue
		}
		t.Run(half+"/"+strings.TrimSuffix(filepath.Base(file), ".txtar"), func(t *testing.T) {
			t.Parallel()
			flags := []string{"--dry-run", "--sandbox", *sandboxKind}
			for _, assignment := range l["env"] {
				flags = append(flags, "--env", assignment)
			}
			group := half + " " + l.one("kind")
			results.countRun(group)
			report := newUser(t).submit(folder(t, archive), flags...)
			mistakes := l.mistakes(report)
			switch {
			case len(mistakes) == 0 && l["limit"] != nil:
				t.Error("this case is marked as a limit, but vet gets it right")
			case len(mistakes) == 0:
				results.countRight(group)
			case l["limit"] == nil:
				t.Errorf("%s\n%s", strings.Join(mistakes, "; "), text(report))
			}
		})
	}
}
