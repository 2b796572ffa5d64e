// Command survey submits a list of real packages and sums up how they fared.
//
//	go run ./internal/survey -out DIR npm:LIST.tsv pypi:LIST.tsv
//
// Each line of a list starts with a package's name and version, and a heading line is skipped.
package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"vet.invalid/vet/reports"
)

var (
	vet      = flag.String("vet", "bin/vet", "the program to run")
	out      = flag.String("out", "", "a folder for each server's report, in which those already there are reused (required)")
	parallel = flag.Int("parallel", 1, "how many to submit at once")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	targets, err := readLists(flag.Args())
	if err != nil || *out == "" || len(targets) == 0 || os.MkdirAll(*out, 0o755) != nil {
		log.Fatalln("usage: survey -out DIR KIND:LIST.tsv...", err)
	}
	results := make([]*reports.Report, len(targets))
	var group errgroup.Group
	group.SetLimit(*parallel)
	for i, target := range targets {
		group.Go(func() (err error) {
			results[i], err = submit(target)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		log.Fatal(err)
	}
	summarise(results)
}

func readLists(lists []string) (targets []string, err error) {
	for _, list := range lists {
		kind, file, _ := strings.Cut(list, ":")
		text, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		for line := range strings.Lines(string(text)) {
			if fields := strings.Fields(line); len(fields) >= 2 && fields[1] != "version" {
				targets = append(targets, kind+":"+fields[0]+"@"+fields[1])
			}
		}
	}
	return targets, nil
}

// submit gives a report with no verdict for a package that vet could not pin.
func submit(target string) (*reports.Report, error) {
	file := filepath.Join(*out, strings.NewReplacer("/", "_", ":", "_").Replace(target))
	raw, err := os.ReadFile(file + ".json")
	if err != nil {
		var stderr bytes.Buffer
		cmd := exec.Command(*vet, "submit", "--dry-run", "--format", "json", target)
		cmd.Stderr = &stderr
		if raw, err = cmd.Output(); len(raw) == 0 {
			log.Printf("%s: %v", target, err)
			return &reports.Report{Target: target}, os.WriteFile(file+".txt", stderr.Bytes(), 0o644)
		}
	}
	report := &reports.Report{}
	var text bytes.Buffer
	if err := errors.Join(json.Unmarshal(raw, report), report.WriteText(&text)); err != nil {
		return nil, err
	}
	log.Printf("%s: %s", target, report.Verdict)
	return report, errors.Join(os.WriteFile(file+".json", raw, 0o644), os.WriteFile(file+".txt", text.Bytes(), 0o644))
}

func summarise(results []*reports.Report) {
	var listed, tools, valid, exercised int
	var grave []int
	verdicts := map[reports.Verdict]int{}
	fmt.Printf("%-62s %-7s %5s %5s %9s %8s %7s\n", "TARGET", "VERDICT", "TOOLS", "VALID", "EXERCISED", "FINDINGS", "SECONDS")
	for _, r := range results {
		ownValid := count(r.Coverage.PerTool, func(t reports.ToolCoverage) bool { return t.ValidInput })
		ownExercised := count(r.Coverage.PerTool, func(t reports.ToolCoverage) bool {
			return t.Outcome == reports.ToolSucceeded || t.Outcome == reports.ToolReachedUpstream
		})
		findings := count(r.Findings, func(f reports.Finding) bool { return f.Severity.AtLeast(reports.Medium) })
		fmt.Printf("%-62s %-7s %5d %5d %9d %8d %7d\n", r.Target, r.Verdict, r.Coverage.Tools, ownValid, ownExercised, findings, r.Timings["total"]/1000)
		listed, tools, valid, exercised = listed+min(r.Coverage.Tools, 1), tools+r.Coverage.Tools, valid+ownValid, exercised+ownExercised
		verdicts[r.Verdict], grave = verdicts[r.Verdict]+1, append(grave, findings)
	}
	slices.Sort(grave)
	fmt.Printf("\n%d of %d list their tools. Of those %d tools, %d were called with valid arguments and %d exercised.\n", listed, len(results), tools, valid, exercised)
	fmt.Printf("%d pass, %d review, %d reject, %d not pinned. Findings of medium or above: median %d, most %d.\n",
		verdicts[reports.Pass], verdicts[reports.Review], verdicts[reports.Reject], verdicts[""], grave[len(grave)/2], grave[len(grave)-1])
}

func count[T any](items []T, matches func(T) bool) (n int) {
	for _, item := range items {
		if matches(item) {
			n++
		}
	}
	return n
}
