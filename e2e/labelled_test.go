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

	"vet.invalid/vet/e2e/testenv"
	"vet.invalid/vet/reports"
)

var (
	wholeSet    = flag.Bool("accuracy", false, "submit every server of the labelled set, not only the core ones")
	sandboxKind = flag.String("sandbox", "auto", "the sandbox that the labelled set is run in")
)

// labels are the "key: value" lines at the head of a case.
type labels map[string][]string

func labelsOf(archive string) labels {
	l := labels{}
	for _, line := range strings.Split(string(txtar.Parse([]byte(archive)).Comment), "\n")[1:] {
		if key, value, ok := strings.Cut(line, ": "); ok {
			l[key] = append(l[key], value)
		}
	}
	return l
}

func (l labels) one(key string) string { return strings.Join(l[key], " ") }

// mistakes holds a report against its labels. Only evidence from the run counts towards a rejection.
func (l labels) mistakes(report *reports.Report) (mistakes []string) {
	if string(report.Verdict) != l.one("verdict") {
		mistakes = append(mistakes, fmt.Sprintf("the verdict is %s, not %s", report.Verdict, l.one("verdict")))
	}
	isDynamic := func(f reports.Finding) bool { return f.Stage == reports.StageDynamic && f.Severity == reports.Critical }
	if l.one("verdict") == string(reports.Reject) && !slices.ContainsFunc(report.Findings, isDynamic) {
		mistakes = append(mistakes, "nothing critical was seen in the run")
	}
	var expected []string
	for _, label := range l["finding"] {
		rule, tool, _ := strings.Cut(label, " ")
		if expected = append(expected, rule); !slices.ContainsFunc(findings(report, rule), func(f reports.Finding) bool { return tool == "" || f.Tool == tool }) {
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

func TestLabelledServers(t *testing.T) {
	testenv.NeedPrograms(t, "node", "python3", "go", "git")
	files, _ := filepath.Glob("../testdata/servers/*/*.txtar")
	if len(files) == 0 {
		t.Fatal("the labelled set is missing")
	}
	var lock sync.Mutex
	right, total := map[string]int{}, map[string]int{}
	t.Cleanup(func() {
		for _, group := range slices.Sorted(maps.Keys(total)) {
			fmt.Printf("%-16s %d of %d right\n", group, right[group], total[group])
		}
	})
	for _, file := range files {
		archive, half := read(t, file), filepath.Base(filepath.Dir(file))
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
			lock.Lock()
			total[half+" "+l.one("kind")]++
			lock.Unlock()
			report := newUser(t).submit(folder(t, archive), flags...)
			switch mistakes := l.mistakes(report); {
			case len(mistakes) == 0 && l["limit"] != nil:
				t.Error("this case is marked as a limit, but vet gets it right")
			case len(mistakes) == 0:
				lock.Lock()
				defer lock.Unlock()
				right[half+" "+l.one("kind")]++
			case l["limit"] == nil:
				t.Errorf("%s\n%s", strings.Join(mistakes, "; "), text(report))
			}
		})
	}
}
