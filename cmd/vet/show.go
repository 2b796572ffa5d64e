package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/pipeline"
	"vet.invalid/vet/service"
)

const nameHelp = "NAME@VERSION and NAME@sha256:DIGEST pick the latest such entry; a prefix of the digest will do.\n" +
	"'#ID' picks one of several that have the same image."

func (a *app) showCommand() *cobra.Command {
	var sbomFormat string
	var trace, rejudge bool
	cmd := &cobra.Command{
		Use:   "show NAME",
		Short: "Show an entry's report, SBOM or trace",
		Long:  "Show an entry's report, SBOM or trace. A bare NAME is the one submitted last.\n" + nameHelp,
		Args:  exactly(1),
		RunE: a.withOperations(func(cmd *cobra.Command, ops service.Operations, args []string) error {
			reference := args[0]
			switch {
			case sbomFormat != "":
				return showEvidence(cmd, ops, reference, sbomFormat)
			case trace:
				return showEvidence(cmd, ops, reference, "trace")
			case rejudge:
				return a.showRejudged(cmd, ops, reference)
			}
			return a.showReport(cmd, ops, reference)
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&sbomFormat, "sbom", "", "print its SBOM: --sbom for CycloneDX, or --sbom=spdx")
	flags.Lookup("sbom").NoOptDefVal = "cyclonedx"
	flags.BoolVar(&trace, "trace", false, "print every call and event of its run, as JSON")
	flags.BoolVar(&rejudge, "rejudge", false, "judge its stored trace by today's rules and policy; nothing is changed")
	cmd.MarkFlagsMutuallyExclusive("sbom", "trace", "rejudge")
	return cmd
}

func (a *app) showReport(cmd *cobra.Command, ops service.Operations, reference string) error {
	report, err := ops.Report(cmd.Context(), reference)
	if err != nil {
		return err
	}
	return a.printReport(cmd, report)
}

func showEvidence(cmd *cobra.Command, ops service.Operations, reference, kind string) error {
	content, err := ops.Evidence(cmd.Context(), reference, kind)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(cmd.OutOrStdout(), safetext.VisibleJSON(strings.TrimSpace(string(content))))
	return err
}

// showRejudged prints the report that an entry's stored trace would get today.
func (a *app) showRejudged(cmd *cobra.Command, ops service.Operations, reference string) error {
	report, err := ops.Report(cmd.Context(), reference)
	if err != nil {
		return err
	}
	rules, err := a.policy()
	if err != nil {
		return err
	}
	trace, err := ops.Evidence(cmd.Context(), reference, "trace")
	if err != nil {
		return err
	}
	if err := pipeline.Rejudge(report, trace, rules); err != nil {
		return err
	}
	// What was decided belongs to the stored verdict, and not to this one.
	report.Status = ""
	report.State = 0
	report.Signed = false
	report.Decisions = nil
	report.Together = ""
	return a.printVerdict(cmd, report)
}
