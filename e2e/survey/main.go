// Command survey submits a list of real packages and sums up how they fared.
//
//	go run ./e2e/survey -out DIR npm:LIST.tsv pypi:LIST.tsv
//
// Each line of a list starts with a package's name and version, and a heading line is skipped.
package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"vet.invalid/vet/reports"
)

var (
	vet = flag.String("vet", "bin/vet", "the program to run")
	out = flag.String("out", "",
		"a folder for each server's report, in which those already there are reused (required)")
	parallel = flag.Int("parallel", 1, "how many to submit at once")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	targets, err := readLists(flag.Args())
	if err != nil || *out == "" || len(targets) == 0 || os.MkdirAll(*out, 0o755) != nil {
		log.Fatalln("usage: survey -out DIR KIND:LIST.tsv...", err)
	}
	began := time.Now()
	results, err := submitAll(targets)
	if err != nil {
		log.Fatal(err)
	}
	summarise(os.Stdout, results)
	fmt.Printf("%s took %s, with %d at a time.\n", *vet, time.Since(began).Round(time.Second), *parallel)
}

// readLists returns the targets of some lists, each of which is given as KIND:FILE.
func readLists(lists []string) ([]string, error) {
	var targets []string
	for _, list := range lists {
		kind, file, _ := strings.Cut(list, ":")
		text, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		targets = append(targets, parseList(kind, string(text))...)
	}
	return targets, nil
}

// parseList turns each line of a list, such as "notes 1.0.0", into a target, such as "npm:notes@1.0.0".
func parseList(kind, text string) []string {
	var targets []string
	for line := range strings.Lines(text) {
		fields := strings.Fields(line)
		if len(fields) >= 2 && fields[1] != "version" {
			targets = append(targets, kind+":"+fields[0]+"@"+fields[1])
		}
	}
	return targets
}

// submitAll returns the report of each target, in their order.
func submitAll(targets []string) ([]*reports.Report, error) {
	results := make([]*reports.Report, len(targets))
	var group errgroup.Group
	group.SetLimit(*parallel)
	for i, target := range targets {
		group.Go(func() error {
			report, err := submit(target)
			results[i] = report
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return results, nil
}

// submit returns a target's report, which an earlier survey may have saved.
// A package that vet could not pin gets a report with no verdict.
func submit(target string) (*reports.Report, error) {
	file := filepath.Join(*out, strings.NewReplacer("/", "_", ":", "_").Replace(target))
	if saved, err := os.ReadFile(file + ".json"); err == nil {
		return saveReport(target, file, saved)
	}
	var stderr bytes.Buffer
	cmd := exec.Command(*vet, "submit", "--dry-run", "--format", "json", target)
	cmd.Stderr = &stderr
	// Every verdict but a pass has an exit status other than 0, so only the lack of a report is a failure.
	raw, err := cmd.Output()
	if len(raw) == 0 {
		log.Printf("%s: %v", target, err)
		return &reports.Report{Target: target}, os.WriteFile(file+".txt", stderr.Bytes(), 0o644)
	}
	return saveReport(target, file, raw)
}

// saveReport parses a JSON report, and writes it to FILE.json and, as text, to FILE.txt.
func saveReport(target, file string, raw []byte) (*reports.Report, error) {
	report := &reports.Report{}
	if err := json.Unmarshal(raw, report); err != nil {
		return nil, err
	}
	var text bytes.Buffer
	if err := report.WriteText(&text); err != nil {
		return nil, err
	}
	log.Printf("%s: %s", target, report.Verdict)
	if err := os.WriteFile(file+".json", raw, 0o644); err != nil {
		return nil, err
	}
	return report, os.WriteFile(file+".txt", text.Bytes(), 0o644)
}

// tally is what the survey counts in one report, or in all.
type tally struct {
	tools     int
	valid     int // tools that were called with valid arguments
	exercised int // tools that succeeded, or got as far as their upstream service
	good      int // tools that succeeded
	findings  int // findings of medium severity or above
}

func tallyOf(report *reports.Report) tally {
	counts := tally{tools: report.Coverage.Tools}
	for _, tool := range report.Coverage.PerTool {
		if tool.ValidInput {
			counts.valid++
		}
		if tool.Outcome.IsExercised() {
			counts.exercised++
		}
		if tool.Outcome == reports.ToolSucceeded {
			counts.good++
		}
	}
	for _, finding := range report.Findings {
		if finding.Severity.AtLeast(reports.Medium) {
			counts.findings++
		}
	}
	return counts
}

// summarise writes a row for each report, and then the totals. There must be at least one report.
func summarise(w io.Writer, results []*reports.Report) {
	var total tally
	var listed int
	var findings []int
	verdicts := map[reports.Verdict]int{}
	fmt.Fprintf(w, "%-62s %-7s %5s %5s %9s %4s %8s %7s\n",
		"TARGET", "VERDICT", "TOOLS", "VALID", "EXERCISED", "GOOD", "FINDINGS", "SECONDS")
	for _, r := range results {
		own := tallyOf(r)
		fmt.Fprintf(w, "%-62s %-7s %5d %5d %9d %4d %8d %7d\n",
			r.Target, r.Verdict, own.tools, own.valid, own.exercised, own.good, own.findings,
			r.Timings["total"]/1000)
		if own.tools > 0 {
			listed++
		}
		total.tools += own.tools
		total.valid += own.valid
		total.exercised += own.exercised
		total.good += own.good
		verdicts[r.Verdict]++
		findings = append(findings, own.findings)
	}
	slices.Sort(findings)
	fmt.Fprintf(w, "\n%d of %d list their tools. "+
		"Of those %d tools, %d were called with valid arguments, %d exercised, and %d gave a good result.\n",
		listed, len(results), total.tools, total.valid, total.exercised, total.good)
	fmt.Fprintf(w, "%d pass, %d review, %d reject, %d not pinned. Findings of medium or above: median %d, most %d.\n",
		verdicts[reports.Pass], verdicts[reports.Review], verdicts[reports.Reject], verdicts[""],
		findings[len(findings)/2], findings[len(findings)-1])
}
