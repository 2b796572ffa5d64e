package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"vet.invalid/vet/internal/config/manifest"
	"vet.invalid/vet/policy"
	"vet.invalid/vet/reports"
)

var update = flag.Bool("update", false, "rewrite the files that are made from the code")

func TestTheRuleReferenceIsCurrent(t *testing.T) {
	const file = "../docs/rules.md"
	var listed struct{ Rules []reports.Rule }
	must(t, json.Unmarshal([]byte(newUser(t).vet(0, args("explain --format json")).stdout), &listed))
	page := "# Rules\n\nThis page is made from the rules' declarations by `make docs`. " +
		"A finding may be milder than its rule.\n"
	plain := strings.NewReplacer("<", "&lt;", "*", `\*`, "\n", " ").Replace
	for _, rule := range listed.Rules {
		page += fmt.Sprintf("\n## %s\n\n**%s.** %s\n\n%s\n\n```text\n%s\n```\n\nFix: %s.\n",
			rule.ID, rule.Severity, plain(rule.Summary), plain(rule.Risk), rule.Example, plain(rule.Fix))
	}
	if *update {
		write(t, file, page)
	}
	if read(t, file) != page {
		t.Error("docs/rules.md is stale: run make docs")
	}
}

func yamlExample(t *testing.T, page string) string {
	t.Helper()
	return codeBlocks(read(t, "../docs/"+page), "yaml")[0]
}

func TestTheDocumentedFilesAreValid(t *testing.T) {
	_, err := manifest.Parse([]byte(yamlExample(t, "manifest.md")))
	must(t, err)
	file := t.TempDir() + "/policy.yaml"
	write(t, file, yamlExample(t, "policy.md"))
	documented, err := policy.Load(file, false, nil)
	must(t, err)
	got := fmt.Sprint(documented)
	want := fmt.Sprint(policy.Default())
	if strings.Replace(got, policy.Schema, "", 1) != want {
		t.Errorf("the documented defaults are\n%s, and the real ones\n%s", got, want)
	}
}

// mention matches a link to a page of the manual, or a path of the source in backticks. One group holds the path.
var mention = regexp.MustCompile(`\]\(([\w/.-]+)(?:#[\w-]+)?\)|` +
	"`((?:cmd|service|pipeline|gateway|pinning|scanners|dynamic|registry|policy|reports|internal|deploy|e2e|testdata)" +
	"/[\\w/.-]*)`")

func TestEveryFileThatThePagesNameExists(t *testing.T) {
	pages, err := filepath.Glob("../docs/*.md")
	must(t, err)
	var paths []string
	for _, page := range append(pages, "../README.md") {
		for _, match := range mention.FindAllStringSubmatch(read(t, page), -1) {
			path := filepath.Join(filepath.Dir(page), match[1])
			if isSource := match[2] != ""; isSource {
				path = filepath.Join("..", match[2])
			}
			if _, err := os.Stat(path); err != nil {
				t.Errorf("%s names %s, which does not exist", page, match[0])
			}
			paths = append(paths, path)
		}
	}
	if !slices.Contains(paths, "../pipeline/submit.go") || !slices.Contains(paths, "../docs/walkthrough.md") {
		t.Errorf("the pages were not read: they name only %q", paths)
	}
}
