package files

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"github.com/securego/gosec/v2"
	"github.com/securego/gosec/v2/issue"
	"github.com/securego/gosec/v2/rules"

	"vet.invalid/vet/reports"
	"vet.invalid/vet/scanners/internal/filescan"
)

// checkGo runs gosec on the module's own packages that the server is built from.
func (j *job) checkGo(ctx context.Context) error {
	main := os.Getenv("VET_GO_MAIN")
	if main == "" {
		return nil
	}
	listing, err := exec.CommandContext(ctx, "go", "list", "-deps", "-f", "{{.Dir}}", main).Output()
	if err != nil {
		return fmt.Errorf("list its packages: %w", err)
	}
	folders := slices.DeleteFunc(strings.Split(string(listing), "\n"), func(dir string) bool {
		return !strings.HasPrefix(dir+"/", j.app+"/") || strings.HasPrefix(dir, j.app+"/vendor/")
	})
	config := gosec.NewConfig()
	config.SetGlobal(gosec.Nosec, "true") // so named, but it means that #nosec is ignored
	analyzer := gosec.NewAnalyzer(config, false, false, false, 2, log.New(io.Discard, "", 0))
	const uncheckedErrors = "G104"
	analyzer.LoadRules(rules.Generate(false, rules.NewRuleFilter(true, uncheckedErrors)).RulesInfo())
	if err := analyzer.Process(nil, folders...); err != nil {
		return err
	}
	issues, metrics, failures := analyzer.Report()
	for _, found := range issues {
		j.addGoIssue(found)
	}
	// gosec returns no error when it could load nothing.
	for file, problems := range failures {
		if len(problems) > 0 {
			return fmt.Errorf("%s: %s", file, problems[0].Err)
		}
	}
	if metrics.NumFiles == 0 {
		return errors.New("gosec loaded no file")
	}
	return nil
}

func (j *job) addGoIssue(found *issue.Issue) {
	file := strings.TrimPrefix(found.File, j.app+"/")
	firstLine, _, _ := strings.Cut(found.Line, "-")
	line, _ := strconv.Atoi(firstLine)
	finding := filescan.GoWeakness.Finding(reports.StageStatic, fmt.Sprintf("%s:%d: %s (%s)", file, line, found.What, found.RuleID))
	finding.Location, finding.Subject = &reports.Location{File: file, Line: line}, file+" "+found.RuleID
	if found.Severity != issue.High || found.Confidence != issue.High {
		finding.Severity = reports.Low
	}
	j.Findings = append(j.Findings, finding)
}
