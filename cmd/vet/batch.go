package main

import (
	"bytes"
	"cmp"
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
	targets              []string
	outputs              []string
	failOn, changedSince string
}

func (b *batch) addFlags(cmd *cobra.Command) {
	cmd.Annotations = map[string]string{formatsKey: strings.Join(reports.Formats, " ")}
	cmd.Flags().StringArrayVar(&b.outputs, "output", nil, "also write a file, as `FORMAT=FILE`; may be repeated")
	cmd.Flags().StringVar(&b.failOn, "fail-on", string(reports.Review), "the mildest `verdict` that fails: review or reject")
	cmd.Flags().StringVar(&b.changedSince, "changed-since", "", "take only the targets in which something changed since a git `ref`")
}

func (b *batch) check() error {
	if b.failOn != string(reports.Review) && b.failOn != string(reports.Reject) {
		return fmt.Errorf("--fail-on takes review or reject, not %q", b.failOn)
	}
	for _, output := range b.outputs {
		format, file, _ := strings.Cut(output, "=")
		if !slices.Contains(reports.Formats, format) || file == "" {
			return fmt.Errorf("--output takes FORMAT=FILE, with one of %s, not %q", strings.Join(reports.Formats, ", "), output)
		}
		if _, err := os.Stat(filepath.Dir(file)); err != nil {
			return fmt.Errorf("--output %s: %w", output, err)
		}
	}
	return nil
}

// run vets each target in turn. One that fails does not stop the rest.
func (b *batch) run(cmd *cobra.Command, r *registry.Registry, vet func(context.Context, *pipeline.Pipeline, string) (*reports.Report, error)) (err error) {
	if err := b.check(); err != nil {
		return err
	}
	results := reports.Batch{Several: len(b.targets) > 1 || b.changedSince != "", Rules: pipeline.Rules(), Locate: pipeline.Locate}
	if b.changedSince != "" {
		if b.targets, err = pipeline.ChangedTargets(cmd.Context(), b.changedSince, b.targets); err != nil {
			return err
		}
	}
	var statuses []exitStatus
	for _, target := range b.targets {
		var report *reports.Report
		shown := launch.WithoutCredentials(target)
		err := b.withPipeline(cmd, r, func(ctx context.Context, p *pipeline.Pipeline) (err error) {
			if results.Several {
				p.Progress("vetting " + shown)
			}
			report, err = vet(ctx, p, target)
			return err
		})
		if errors.Is(err, context.Canceled) {
			return err
		} else if err != nil {
			statuses, results.Failures = append(statuses, statusOf(err, cmd.ErrOrStderr())), append(results.Failures, reports.Failure{Target: shown, Error: err.Error()})
			continue
		}
		if results.Reports = append(results.Reports, report); report.Verdict == reports.Reject || b.failOn == string(reports.Review) {
			statuses = append(statuses, verdictStatus[report.Verdict])
		}
	}
	return cmp.Or(b.write(cmd, results), error(gravest(statuses...)))
}

func (b *batch) write(cmd *cobra.Command, results reports.Batch) (err error) {
	if results.Several || len(results.Reports) > 0 {
		err = results.Write(cmd.OutOrStdout(), b.format)
	}
	for _, output := range b.outputs {
		var content bytes.Buffer
		format, file, _ := strings.Cut(output, "=")
		err = errors.Join(err, results.Write(&content, format), os.WriteFile(file, content.Bytes(), 0o644))
	}
	return err
}

// gravest ranks a refusal over a need for a person, and that over a failure.
func gravest(statuses ...exitStatus) exitStatus {
	for _, status := range []exitStatus{exitRefused, exitReview, exitFailed} {
		if slices.Contains(statuses, status) {
			return status
		}
	}
	return exitPass
}
