package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"vet.invalid/vet/internal/pipeline"
	"vet.invalid/vet/internal/safetext"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
)

const nameHelp = "NAME@VERSION and NAME@sha256:DIGEST pick one entry; a prefix of the digest will do."

func (a *app) listCommand() *cobra.Command {
	return &cobra.Command{
		Use: "list", Short: "List the registry's entries", Args: exactly(0),
		RunE: a.withRegistry(func(cmd *cobra.Command, r *registry.Registry, _ []string) error {
			entries, err := r.List(cmd.Context())
			if err != nil {
				return err
			}
			rules, err := a.policy()
			if err != nil {
				return err
			}
			type listed struct {
				registry.Entry
				Overdue bool `json:"overdue"`
			}
			all, rows := []listed{}, [][]string{{"NAME", "VERSION", "STATUS", "IMAGE", "OWNER", "CHECKED"}}
			for _, e := range entries {
				checked, _ := time.Parse(time.RFC3339, e.CheckedAt)
				overdue := e.Signed && time.Since(checked) > rules.Rescan.OverdueAfter.Duration()
				all = append(all, listed{e, overdue})
				rows = append(rows, []string{e.Name, e.Version, string(e.Status), reports.ShortDigest(e.Image), e.Owner, e.CheckedAt, map[bool]string{true: "re-scan overdue"}[overdue]})
			}
			if len(entries) == 0 {
				rows = [][]string{{"The registry is empty. Add to it with: vet submit TARGET"}}
			}
			return a.print(cmd, map[string]any{"entries": all}, table(rows)...)
		}),
	}
}

func table(rows [][]string) (lines []string) {
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i, cell := range row {
			row[i] = safetext.Line(cell)
		}
		fmt.Fprintln(columns, strings.Join(row, "\t"))
	}
	_ = columns.Flush() // it writes to memory
	for line := range strings.Lines(text.String()) {
		lines = append(lines, strings.TrimRight(line, " \n"))
	}
	return lines
}

func (a *app) showCommand() *cobra.Command {
	var sbom string
	var trace, rejudge bool
	cmd := &cobra.Command{
		Use: "show NAME", Short: "Show an entry's report, SBOM or trace", Args: exactly(1),
		Long: "Show an entry's report, SBOM or trace. A bare NAME is the one submitted last.\n" + nameHelp,
		RunE: a.withRegistry(func(cmd *cobra.Command, r *registry.Registry, args []string) error {
			entry, err := r.Find(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			if sbom != "" || trace {
				return a.printEvidence(cmd, r, entry, sbom)
			}
			report, err := r.Report(cmd.Context(), entry)
			if err != nil {
				return err
			}
			if rejudge {
				return a.rejudge(cmd, r, entry, report)
			}
			return a.printReport(cmd, report)
		}),
	}
	cmd.Flags().StringVar(&sbom, "sbom", "", "print its SBOM: --sbom for CycloneDX, or --sbom=spdx")
	cmd.Flags().Lookup("sbom").NoOptDefVal = "cyclonedx"
	cmd.Flags().BoolVar(&trace, "trace", false, "print every call and event of its run, as JSON")
	cmd.Flags().BoolVar(&rejudge, "rejudge", false, "judge its stored trace by today's rules and policy; nothing is changed")
	cmd.MarkFlagsMutuallyExclusive("sbom", "trace", "rejudge")
	return cmd
}

// printEvidence prints the SBOM in a format, or with none, the trace.
func (a *app) printEvidence(cmd *cobra.Command, r *registry.Registry, entry registry.Entry, sbom string) error {
	content, err := r.SBOM(entry)
	switch strings.ToLower(sbom) {
	case "":
		content, err = r.Trace(entry)
	case "cyclonedx":
	case "spdx":
		err = cmp.Or(err, a.withPipeline(cmd, r, func(ctx context.Context, p *pipeline.Pipeline) (err error) {
			content, err = p.AsSPDX(ctx, content)
			return err
		}))
	default:
		err = fmt.Errorf("there is no SBOM format %q: choose cyclonedx or spdx", sbom)
	}
	if err == nil {
		_, err = fmt.Fprintln(cmd.OutOrStdout(), safetext.VisibleJSON(strings.TrimSpace(string(content))))
	}
	return err
}

func (a *app) rejudge(cmd *cobra.Command, r *registry.Registry, entry registry.Entry, report *reports.Report) error {
	rules, err := a.policy()
	if err != nil {
		return err
	}
	trace, err := r.Trace(entry)
	if err != nil {
		return err
	}
	if err := pipeline.Rejudge(report, trace, rules); err != nil {
		return err
	}
	report.Status, report.Signed, report.Decisions = "", false, nil
	return a.printVerdict(cmd, report)
}

func (a *app) verifyCommand() *cobra.Command {
	return &cobra.Command{
		Use: "verify NAME", Short: "Check an entry's signature, attestations and every stored byte", Args: exactly(1),
		Long: "Check an entry's signature, attestations and every stored byte. A bare NAME is the one signed last.\n" + nameHelp,
		RunE: a.withRegistry(func(cmd *cobra.Command, r *registry.Registry, args []string) error {
			var approval *registry.Approval
			entry, err := r.FindSigned(cmd.Context(), args[0])
			if err == nil {
				approval, err = r.Verify(cmd.Context(), entry)
			}
			if refusal := (*registry.Refusal)(nil); errors.As(err, &refusal) || errors.Is(err, registry.ErrNotFound) {
				return a.printRefusal(cmd, map[string]any{"name": cmp.Or(entry.Name, args[0])}, err)
			} else if err != nil {
				return err
			}
			return a.print(cmd, map[string]any{"name": entry.Name, "verified": true, "digests": approval.Digests, "approval": approval},
				fmt.Sprintf("VERIFIED  %s", strings.TrimSpace(approval.Name+" "+approval.Version)),
				"  source   "+approval.Digests.Source, "  image    "+approval.Digests.Image, "  surface  "+approval.Digests.Surface,
				fmt.Sprintf("  approved by %s at %s: %s", approval.By, approval.At.Format(time.RFC3339), approval.Reason))
		}),
	}
}

// printRefusal ends a verification that failed, with a result for programs and the reason for people.
func (a *app) printRefusal(cmd *cobra.Command, result map[string]any, reason error) error {
	result["verified"], result["reason"] = false, reason.Error()
	printError(cmd.ErrOrStderr(), reason)
	return cmp.Or(a.print(cmd, result, "NOT VERIFIED"), error(exitRefused))
}
