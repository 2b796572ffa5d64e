package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/pipeline"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/service"
)

func (a *app) rescanCommand() *cobra.Command {
	var parallel uint
	cmd := &cobra.Command{
		Use: "rescan [NAME...]", Short: "Check approved entries again: their signatures, their images and their upstreams",
		Long: `Check approved entries again: their signatures, their images and their upstreams.

Exit status: 1 if something was revoked, else 3 if a person must look, else 2 on errors.`,
		Annotations: map[string]string{formatsKey: "text json markdown"},
		RunE: a.withDesk(func(cmd *cobra.Command, d service.Desk, names []string) error {
			progress := startProgress()
			if local, isLocal := d.(service.Local); isLocal {
				local.Progress = progress.show
			} else {
				progress.show("waiting for the service's workers")
			}
			summary, err := d.Rescan(cmd.Context(), names, int(parallel))
			progress.stop()
			if errors.Is(err, context.Canceled) {
				return errors.New("interrupted\n  next: run it again, and it goes on from here")
			} else if err != nil {
				return err
			}
			switch a.format {
			case formatJSON:
				err = a.print(cmd, summary)
			case formatText:
				err = summary.WriteText(cmd.OutOrStdout())
			default:
				err = summary.WriteMarkdown(cmd.OutOrStdout())
			}
			return cmp.Or(err, error(rescanStatus(summary)))
		}),
	}
	cmd.Flags().UintVar(&parallel, "parallel", uint(max(runtime.NumCPU()/2, 2)), "how many entries to check at once")
	return cmd
}

func rescanStatus(summary *reports.Rescan) exitStatus {
	when := func(holds bool, status exitStatus) exitStatus { return map[bool]exitStatus{true: status}[holds] }
	status := when(len(summary.Errors) > 0, exitFailed)
	for _, r := range summary.Results {
		status = gravest(status, when(r.Revoked, exitRefused), when(r.NeedsPerson, exitReview), when(len(r.Errors) > 0, exitFailed))
	}
	return status
}

func (a *app) diffCommand() *cobra.Command {
	return &cobra.Command{
		Use: "diff A [B]", Short: "Show what changed from one entry to another, with what adds risk first",
		Long: "Show what changed from one entry to another, with what adds risk first.\nGiven one name, it compares the entry signed last with the one submitted last.\n" + nameHelp,
		Args: cobra.MatchAll(atLeastOne, cobra.MaximumNArgs(2)),
		RunE: a.withDesk(func(cmd *cobra.Command, d service.Desk, args []string) error {
			diff, err := d.Diff(cmd.Context(), strings.Join(args[:len(args)-1], ""), args[len(args)-1])
			if err != nil {
				return err
			} else if a.format == formatJSON {
				return a.print(cmd, diff)
			}
			return diff.WriteText(cmd.OutOrStdout())
		}),
	}
}

func (a *app) dbCommand() *cobra.Command {
	update := &cobra.Command{
		Use: "update [URL|PATH]", Short: "Fetch OSV's advisories, or read them from a file", Args: cobra.MaximumNArgs(1),
		Long: `Fetch OSV's advisories, or read them from a file.
The source is a URL with npm/all.zip, PyPI/all.zip and Go/all.zip under it, or one archive, folder or record.
The default is advisories.source in the policy, else OSV's own bucket.`,
		RunE: func(cmd *cobra.Command, args []string) error {
			var counts map[string]int
			err := a.withPipeline(cmd, nil, func(ctx context.Context, p *pipeline.Pipeline) (err error) {
				counts, err = p.UpdateAdvisories(ctx, cmp.Or(args...))
				return err
			})
			if err != nil {
				return err
			}
			var lines []string
			for _, ecosystem := range slices.Sorted(maps.Keys(counts)) {
				lines = append(lines, fmt.Sprintf("UPDATED  %-5s %s", ecosystem, safetext.Count(counts[ecosystem], "record")))
			}
			return a.print(cmd, map[string]any{"records": counts}, lines...)
		},
	}
	cmd := &cobra.Command{Use: "db update", Short: "Keep the advisory database", RunE: showUsage}
	cmd.AddCommand(update)
	return cmd
}
