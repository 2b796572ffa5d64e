package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/service"
)

func (a *app) listCommand() *cobra.Command {
	var query registry.Query
	cmd := &cobra.Command{
		Use:   "list [WORD...]",
		Short: "List the registry's entries, or those with some words in their name, owner, description or tools",
		RunE: a.withOperations(func(cmd *cobra.Command, ops service.Operations, words []string) error {
			if err := checkStatusFlag(query.Status); err != nil {
				return err
			}
			query.Text = strings.Join(words, " ")
			entries, err := ops.List(cmd.Context(), query)
			if err != nil {
				return err
			}
			if query.Package != "" {
				return a.printHolders(cmd, ops, query, entries)
			}
			return a.print(cmd, object{"entries": entries}, entryLines(entries, query)...)
		}),
	}
	cmd.Flags().StringVar((*string)(&query.Status), "status", "", "only the approved, held, rejected or revoked")
	cmd.Flags().StringVar(&query.Package, "package", "",
		"only those that contain a package, as `NAME[@VERSION]`, with a range in place of the version, or as a purl")
	return cmd
}

// printHolders prints the entries that hold a package, and names those of which that cannot be told.
func (a *app) printHolders(
	cmd *cobra.Command, ops service.Operations, query registry.Query, holders []service.Listed,
) error {
	opaque := registry.Query{Text: query.Text, Status: query.Status, ContentsUnknown: true}
	unknown, err := ops.List(cmd.Context(), opaque)
	if err != nil {
		return err
	}
	lines := entryLines(holders, query)
	if len(unknown) > 0 {
		lines = append(lines, "No package was found inside these, so vet cannot tell whether they contain it:")
	}
	for _, entry := range unknown {
		lines = append(lines, "  "+entry.String())
	}
	return a.print(cmd, object{"entries": holders, "contents_unknown": unknown}, lines...)
}

func checkStatusFlag(status reports.Status) error {
	switch status {
	case "", reports.Approved, reports.Held, reports.Rejected, reports.Revoked:
		return nil
	}
	return fmt.Errorf("--status takes approved, held, rejected or revoked, not %q", status)
}

// entryLines returns a table of the entries that a query found, or says why there are none.
func entryLines(entries []service.Listed, query registry.Query) []string {
	if len(entries) == 0 {
		if query == (registry.Query{}) {
			return []string{"The registry is empty. Add to it with: vet submit TARGET"}
		}
		return []string{"No entry matches."}
	}
	rows := [][]string{{"NAME", "VERSION", "STATUS", "IMAGE", "OWNER", "CHECKED"}}
	entriesOf := map[string]int{}
	for _, e := range entries {
		entriesOf[e.Name+"@"+e.Image]++
	}
	for _, e := range entries {
		var remarks []string
		if entriesOf[e.Name+"@"+e.Image] > 1 { // they differ in launch or surface, and only this tells them apart
			remarks = append(remarks, fmt.Sprint("#", e.ID))
		}
		if e.Overdue {
			remarks = append(remarks, "re-scan overdue")
		}
		remark := strings.Join(remarks, ", ")
		image := reports.ShortDigest(e.Image)
		rows = append(rows, []string{e.Name, e.Version, string(e.Status), image, e.Owner, e.CheckedAt, remark})
	}
	return table(rows)
}
