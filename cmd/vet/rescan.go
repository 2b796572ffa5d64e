package main

import (
	"context"
	"errors"
	"runtime"

	"github.com/spf13/cobra"

	"vet.invalid/vet/cmd/internal/progress"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/service"
)

func (a *app) rescanCommand() *cobra.Command {
	var parallel uint
	cmd := &cobra.Command{
		Use:   "rescan [NAME...]",
		Short: "Check approved entries again: their signatures, their images and their upstreams",
		Long: `Check approved entries again: their signatures, their images and their upstreams.

Exit status: 1 if something was revoked, else 3 if a person must look, else 2 on errors.`,
		Annotations: map[string]string{formatsKey: "text json markdown"},
		RunE: a.withOperations(func(cmd *cobra.Command, ops service.Operations, names []string) error {
			return a.rescan(cmd, ops, names, int(parallel))
		}),
	}
	cmd.Flags().UintVar(&parallel, "parallel", uint(max(runtime.NumCPU()/2, 2)), "how many entries to check at once")
	return cmd
}

func (a *app) rescan(cmd *cobra.Command, ops service.Operations, names []string, parallel int) error {
	display := progress.Start()
	summary, err := ops.Rescan(cmd.Context(), names, parallel, display.Show)
	display.Stop()
	if errors.Is(err, context.Canceled) {
		return errors.New("interrupted\n  next: run it again, and it goes on from here")
	}
	if err != nil {
		return err
	}
	if err := a.printRescan(cmd, summary); err != nil {
		return err
	}
	return rescanStatus(summary)
}

func (a *app) printRescan(cmd *cobra.Command, summary *reports.Rescan) error {
	switch a.format {
	case formatJSON:
		return a.print(cmd, summary)
	case formatText:
		return summary.WriteText(cmd.OutOrStdout())
	}
	return summary.WriteMarkdown(cmd.OutOrStdout())
}

// rescanStatus returns the gravest status of a re-scan and of its results.
func rescanStatus(summary *reports.Rescan) exitStatus {
	status := exitPass
	if len(summary.Errors) > 0 {
		status = exitFailed
	}
	for _, result := range summary.Results {
		status = gravest(status, resultStatus(result))
	}
	return status
}

func resultStatus(result reports.RescanResult) exitStatus {
	switch {
	case result.Revoked:
		return exitRefused
	case result.NeedsPerson:
		return exitReview
	case len(result.Errors) > 0:
		return exitFailed
	}
	return exitPass
}
