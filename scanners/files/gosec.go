package files

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"strconv"
	"strings"

	"github.com/securego/gosec/v2"
	"github.com/securego/gosec/v2/issue"
	"github.com/securego/gosec/v2/rules"

	"vet.invalid/vet/reports"
	"vet.invalid/vet/scanners/internal/filescan"
)

// goMainPackage returns the package from which vet built the server, or "" if the server is not written in Go.
func goMainPackage() string { return os.Getenv("VET_GO_MAIN") }

// checkGo runs gosec on the module's own packages that the server is built from.
func (j *job) checkGo(ctx context.Context) error {
	main := goMainPackage()
	if main == "" {
		return nil
	}
	list := exec.CommandContext(ctx, "go", "list", "-deps", "-f", "{{.Dir}}", main)
	list.Dir = os.Getenv("VET_GO_MODULE") // set if the module is one part of a larger project
	listing, err := list.Output()
	if err != nil {
		return fmt.Errorf("list its packages: %w", err)
	}
	folders := ownFolders(j.app, strings.Split(string(listing), "\n"))
	analyzer := newGoAnalyzer()
	if err := analyzer.Process(nil, folders...); err != nil {
		return err
	}
	issues, metrics, failures := analyzer.Report()
	for _, found := range issues {
		j.report(weaknessFinding(j.app, found))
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

// ownFolders returns those of some packages' folders that are in app, and are not vendored.
func ownFolders(app string, folders []string) []string {
	var own []string
	for _, folder := range folders {
		if strings.HasPrefix(folder+"/", app+"/") && !strings.HasPrefix(folder, app+"/vendor/") {
			own = append(own, folder)
		}
	}
	return own
}

func newGoAnalyzer() *gosec.Analyzer {
	const (
		includeTests      = false
		excludeGenerated  = false
		trackSuppressions = false
		concurrency       = 2
		uncheckedErrors   = "G104"
	)
	config := gosec.NewConfig()
	config.SetGlobal(gosec.Nosec, "true") // so named, but it means that #nosec is ignored
	silent := log.New(io.Discard, "", 0)
	analyzer := gosec.NewAnalyzer(config, includeTests, excludeGenerated, trackSuppressions, concurrency, silent)
	allButUncheckedErrors := rules.NewRuleFilter(true, uncheckedErrors)
	analyzer.LoadRules(rules.Generate(trackSuppressions, allButUncheckedErrors).RulesInfo())
	return analyzer
}

func weaknessFinding(app string, found *issue.Issue) reports.Finding {
	file := strings.TrimPrefix(found.File, app+"/")
	firstLine, _, _ := strings.Cut(found.Line, "-") // it may be a range, such as "7-9"
	line, _ := strconv.Atoi(firstLine)
	message := fmt.Sprintf("%s:%d: %s (%s)", file, line, found.What, found.RuleID)
	finding := filescan.GoWeakness.Finding(reports.StageStatic, message)
	finding.Location = &reports.Location{File: file, Line: line}
	finding.Subject = file + " " + found.RuleID
	if found.Severity != issue.High || found.Confidence != issue.High {
		finding.Severity = reports.Low
	}
	return finding
}
