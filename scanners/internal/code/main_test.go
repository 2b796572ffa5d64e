package code

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"vet.invalid/vet/e2e/testenv"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/scanners/internal/syntax"
	"vet.invalid/vet/scanners/internal/syntax/javascript"
)

var parser = &syntax.Parser{Python: "python3", Node: "node"}

func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == "parse" {
		if err := javascript.Serve(os.Stdin, os.Stdout); err != nil {
			os.Exit(1)
		}
		return
	}
	self, _ := os.Executable()
	parser.Worker = []string{self, "parse"}
	status := m.Run()
	parser.Close()
	os.Exit(status)
}

// files is a server's files, by name. They are parsed and never run.
type files map[string]string

func (f files) job() Job {
	tree := fstest.MapFS{}
	var own []string
	for name, text := range f {
		tree[name] = &fstest.MapFile{Data: []byte(text)}
		if !strings.Contains(name, "node_modules/") && !strings.Contains(name, "site-packages/") {
			own = append(own, name)
		}
	}
	return Job{Files: tree, Own: own, Parser: parser}
}

func (f files) scan(t testing.TB) Result {
	t.Helper()
	testenv.NeedPrograms(t, "python3", "node")
	return Scan(context.Background(), f.job())
}

func gravest(findings []reports.Finding) reports.Severity {
	if len(findings) == 0 {
		return reports.Info
	}
	return reports.Arrange(findings)[0].Severity
}

// describe spells a result for the message of a test that fails.
func describe(result Result) string {
	text := fmt.Sprintf("gaps %q and these findings:", result.Gaps)
	for _, f := range result.Findings {
		text += fmt.Sprintf("\n  %s %s, line %d: %s", f.Severity, f.Rule, f.Location.Line, f.Message)
	}
	return text
}
