package main

import (
	"cmp"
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
			rows := [][]string{{"NAME", "VERSION", "STATUS", "IMAGE", "OWNER", "SUBMITTED"}}
			for _, e := range entries {
				rows = append(rows, []string{e.Name, e.Version, string(e.Status), reports.ShortDigest(e.Image), e.Owner, e.SubmittedAt})
			}
			if len(entries) == 0 {
				rows = [][]string{{"The registry is empty. Add to it with: vet submit TARGET"}}
			}
			return a.print(cmd, map[string]any{"entries": append([]registry.Entry{}, entries...)}, table(rows)...)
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
	var sbom, trace, rejudge bool
	cmd := &cobra.Command{
		Use: "show NAME", Short: "Show an entry's report, SBOM or trace", Args: exactly(1),
		Long: "Show an entry's report, SBOM or trace. A bare NAME is the one submitted last.\n" + nameHelp,
		RunE: a.withRegistry(func(cmd *cobra.Command, r *registry.Registry, args []string) error {
			entry, err := r.Find(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			if sbom || trace {
				read := map[bool]func(registry.Entry) ([]byte, error){true: r.SBOM, false: r.Trace}[sbom]
				content, err := read(entry)
				if err == nil {
					_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s\n", content)
				}
				return err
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
	cmd.Flags().BoolVar(&sbom, "sbom", false, "print its SBOM, in CycloneDX")
	cmd.Flags().BoolVar(&trace, "trace", false, "print every call and event of its run, as JSON")
	cmd.Flags().BoolVar(&rejudge, "rejudge", false, "judge its stored trace by today's rules and policy; nothing is changed")
	cmd.MarkFlagsMutuallyExclusive("sbom", "trace", "rejudge")
	return cmd
}

func (a *app) rejudge(cmd *cobra.Command, r *registry.Registry, entry registry.Entry, report *reports.Report) error {
	rules, err := a.home.Policy(a.policyFile)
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
