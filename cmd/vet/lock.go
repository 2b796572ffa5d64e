package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"vet.invalid/vet/pipeline"
	"vet.invalid/vet/reports"
)

func (a *app) lockCommand() *cobra.Command {
	given := &launchFlags{request: pipeline.Request{Lock: pipeline.WriteLock}}
	lock := func(ctx context.Context, p *pipeline.Pipeline, target string) (*reports.Report, error) {
		report, err := p.Submit(ctx, given.requestFor(target))
		if err != nil {
			return nil, err
		}
		if report.Digests.Surface == "" {
			return nil, errors.New("there is no surface to lock: " + report.Coverage.Gaps[0])
		}
		return report, nil
	}
	cmd := &cobra.Command{
		Use:   "lock FOLDER...",
		Short: "Vet a folder without storing it, and write its pins and surface to vet.lock",
		Args:  given.parseArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			b := &batch{app: a, failOn: string(reports.Reject)}
			return b.run(cmd, nil, given.targets, lock)
		},
	}
	given.addTo(cmd)
	return cmd
}
