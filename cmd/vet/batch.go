package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/pipeline"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
)

// batch is what the commands share that vet several targets and write several formats.
type batch struct {
	*app
	outputs      []string // each as FORMAT=FILE
	failOn       string
	changedSince string
	isSeveral    bool // the result has the form for several targets, however many there are
}

// vetFunc makes the report of one target.
type vetFunc = func(ctx context.Context, p *pipeline.Pipeline, target string) (*reports.Report, error)

func (b *batch) addFlags(cmd *cobra.Command) {
	cmd.Annotations = map[string]string{formatsKey: strings.Join(reports.Formats, " ")}
	flags := cmd.Flags()
	flags.StringArrayVar(&b.outputs, "output", nil, "also write a file, as `FORMAT=FILE`; may be repeated")
	flags.StringVar(&b.failOn, "fail-on", string(reports.Review), "the mildest `verdict` that fails: review or reject")
	flags.StringVar(&b.changedSince, "changed-since", "",
		"take only the targets in which something changed since a git `ref`")
}

// checkFlags finds a mistake before any target is vetted, which can take minutes.
func (b *batch) checkFlags() error {
	if b.failOn != string(reports.Review) && b.failOn != string(reports.Reject) {
		return fmt.Errorf("--fail-on takes review or reject, not %q", b.failOn)
	}
	for _, output := range b.outputs {
		format, file, _ := strings.Cut(output, "=")
		if !slices.Contains(reports.Formats, format) || file == "" {
			formats := strings.Join(reports.Formats, ", ")
			return fmt.Errorf("--output takes FORMAT=FILE, with one of %s, not %q", formats, output)
		}
		if _, err := os.Stat(filepath.Dir(file)); err != nil {
			return fmt.Errorf("--output %s: %w", output, err)
		}
	}
	return nil
}

// run vets each target in turn, and stores in r unless that is nil. A target that fails does not stop the rest.
// The command ends with the gravest status of all.
func (b *batch) run(cmd *cobra.Command, r *registry.Registry, targets []string, vet vetFunc) error {
	if err := b.checkFlags(); err != nil {
		return err
	}
	results := reports.Batch{
		Several: b.isSeveral || len(targets) > 1 || b.changedSince != "",
		Rules:   pipeline.Rules(),
		Locate:  pipeline.Locate,
	}
	if results.Several {
		vet = announcingEach(vet)
	}
	targets, err := b.selectTargets(cmd.Context(), targets)
	if err != nil {
		return err
	}
	status := exitPass
	for _, target := range targets {
		report, err := b.vetTarget(cmd.Context(), r, target, vet)
		if errors.Is(err, context.Canceled) {
			return err
		}
		if err != nil {
			failure := reports.Failure{Target: launch.WithoutCredentials(target), Error: err.Error()}
			results.Failures = append(results.Failures, failure)
			status = gravest(status, reportError(cmd.ErrOrStderr(), err))
			continue
		}
		results.Reports = append(results.Reports, report)
		status = gravest(status, b.statusOf(report.Verdict))
	}
	if err := b.write(cmd, results); err != nil {
		return err
	}
	return status
}

// announcingEach returns a vetFunc that first names its target in the progress.
func announcingEach(vet vetFunc) vetFunc {
	return func(ctx context.Context, p *pipeline.Pipeline, target string) (*reports.Report, error) {
		p.Progress("vetting " + launch.WithoutCredentials(target))
		return vet(ctx, p, target)
	}
}

// selectTargets applies --changed-since.
func (b *batch) selectTargets(ctx context.Context, targets []string) ([]string, error) {
	if b.changedSince == "" {
		return targets, nil
	}
	return pipeline.ChangedTargets(ctx, b.changedSince, targets)
}

// statusOf applies --fail-on to a verdict.
func (b *batch) statusOf(verdict reports.Verdict) exitStatus {
	if verdict == reports.Review && b.failOn != string(reports.Review) {
		return exitPass
	}
	return verdictStatus(verdict)
}

// vetTarget calls vet with a pipeline of its own, which stores in r unless that is nil.
func (a *app) vetTarget(
	ctx context.Context, r *registry.Registry, target string, vet vetFunc,
) (*reports.Report, error) {
	var report *reports.Report
	err := a.withPipeline(ctx, r, func(p *pipeline.Pipeline) (err error) {
		report, err = vet(ctx, p, target)
		return err
	})
	return report, err
}

// write prints the results, and writes each file of --output. One that fails does not stop the rest.
func (b *batch) write(cmd *cobra.Command, results reports.Batch) error {
	var failures []error
	// Of a single target that failed, the error is all that there is to show.
	if results.Several || len(results.Reports) > 0 {
		failures = append(failures, results.Write(cmd.OutOrStdout(), b.format))
	}
	for _, output := range b.outputs {
		format, file, _ := strings.Cut(output, "=")
		var content bytes.Buffer
		failures = append(failures, results.Write(&content, format))
		failures = append(failures, os.WriteFile(file, content.Bytes(), 0o644))
	}
	return errors.Join(failures...)
}
