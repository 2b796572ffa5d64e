package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"regexp"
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
	page := "# Rules\n\nThis page is made from the rules' declarations by `make docs`. A finding may be milder than its rule.\n"
	plain := strings.NewReplacer("<", "&lt;", "*", `\*`, "\n", " ").Replace
	for _, rule := range listed.Rules {
		page += fmt.Sprintf("\n## %s\n\n**%s.** %s\n\n%s\n\n```text\n%s\n```\n\nFix: %s.\n", rule.ID, rule.Severity, plain(rule.Summary), plain(rule.Risk), rule.Example, plain(rule.Fix))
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
	return regexp.MustCompile("(?s)```yaml\n(.*?)```").FindStringSubmatch(read(t, "../docs/"+page))[1]
}

func TestTheDocumentedFilesAreValid(t *testing.T) {
	_, err := manifest.Parse([]byte(yamlExample(t, "manifest.md")))
	must(t, err)
	file := t.TempDir() + "/policy.yaml"
	write(t, file, yamlExample(t, "policy.md"))
	documented, err := policy.Load(file, false, nil)
	must(t, err)
	if got, want := fmt.Sprint(documented), fmt.Sprint(policy.Default()); strings.Replace(got, policy.Schema, "", 1) != want {
		t.Errorf("the documented defaults are\n%s, and the real ones\n%s", got, want)
	}
}
