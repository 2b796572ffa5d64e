package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/pipeline"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/service"
)

const nameHelp = "NAME@VERSION and NAME@sha256:DIGEST pick one entry; a prefix of the digest will do."

func (a *app) listCommand() *cobra.Command {
	var query registry.Query
	cmd := &cobra.Command{
		Use: "list [WORD...]", Short: "List the registry's entries, or those with some words in their name, owner, description or tools",
		RunE: a.withDesk(func(cmd *cobra.Command, d service.Desk, words []string) error {
			if !slices.Contains([]reports.Status{"", reports.Approved, reports.Held, reports.Rejected, reports.Revoked}, query.Status) {
				return fmt.Errorf("--status takes approved, held, rejected or revoked, not %q", query.Status)
			}
			query.Text = strings.Join(words, " ")
			entries, err := d.List(cmd.Context(), query)
			if err != nil {
				return err
			}
			rows := [][]string{{"NAME", "VERSION", "STATUS", "IMAGE", "OWNER", "CHECKED"}}
			for _, e := range entries {
				rows = append(rows, []string{e.Name, e.Version, string(e.Status), reports.ShortDigest(e.Image), e.Owner, e.CheckedAt, map[bool]string{true: "re-scan overdue"}[e.Overdue]})
			}
			if len(entries) == 0 {
				rows = [][]string{{map[bool]string{true: "The registry is empty. Add to it with: vet submit TARGET", false: "No entry matches."}[query == registry.Query{}]}}
			}
			return a.print(cmd, map[string]any{"entries": entries}, table(rows)...)
		}),
	}
	cmd.Flags().StringVar((*string)(&query.Status), "status", "", "only the approved, held, rejected or revoked")
	cmd.Flags().StringVar(&query.Package, "package", "", "only those that contain a package, as `NAME[@VERSION]`")
	return cmd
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
		RunE: a.withDesk(func(cmd *cobra.Command, d service.Desk, args []string) error {
			if sbom != "" || trace {
				content, err := d.Evidence(cmd.Context(), args[0], cmp.Or(sbom, "trace"))
				if err == nil {
					_, err = fmt.Fprintln(cmd.OutOrStdout(), safetext.VisibleJSON(strings.TrimSpace(string(content))))
				}
				return err
			}
			report, err := d.Report(cmd.Context(), args[0])
			if err != nil {
				return err
			} else if rejudge {
				return a.rejudge(cmd, d, args[0], report)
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

func (a *app) rejudge(cmd *cobra.Command, d service.Desk, reference string, report *reports.Report) error {
	rules, err := a.policy()
	if err != nil {
		return err
	}
	trace, err := d.Evidence(cmd.Context(), reference, "trace")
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
		RunE: a.withDesk(func(cmd *cobra.Command, d service.Desk, args []string) error {
			approval, err := d.Verify(cmd.Context(), args[0])
			if refusal := (*registry.Refusal)(nil); errors.As(err, &refusal) || errors.Is(err, registry.ErrNotFound) {
				return a.printRefusal(cmd, map[string]any{"name": args[0]}, err)
			} else if err != nil {
				return err
			}
			return a.print(cmd, map[string]any{"name": approval.Name, "verified": true, "digests": approval.Digests, "approval": approval},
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
