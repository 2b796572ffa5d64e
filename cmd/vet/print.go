package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/reports"
)

const (
	formatText = "text"
	formatJSON = "json"
	// formatsKey is the annotation that lists the formats of a command that has more than those two.
	formatsKey = "formats"
)

// object is a command's result in JSON, where that needs no type of its own.
type object = map[string]any

func (a *app) checkFormat(cmd *cobra.Command) error {
	formats := strings.Fields(cmp.Or(cmd.Annotations[formatsKey], "text json"))
	if !slices.Contains(formats, a.format) {
		return fmt.Errorf("%s has no format %q: choose %s", cmd.CommandPath(), a.format, strings.Join(formats, ", "))
	}
	return nil
}

// print writes value if the format is JSON. Otherwise it writes the lines, escaped.
func (a *app) print(cmd *cobra.Command, value any, lines ...string) error {
	if a.format == formatJSON {
		encoder := json.NewEncoder(cmd.OutOrStdout())
		encoder.SetIndent("", "  ")
		return encoder.Encode(value)
	}
	for _, line := range lines {
		if _, err := fmt.Fprintln(cmd.OutOrStdout(), safetext.Masked(line)); err != nil {
			return err
		}
	}
	return nil
}

func (a *app) printReport(cmd *cobra.Command, report *reports.Report) error {
	if a.format == formatJSON {
		return report.WriteJSON(cmd.OutOrStdout())
	}
	return report.WriteText(cmd.OutOrStdout())
}

// printVerdict prints a report, and ends the command with the status of its verdict.
func (a *app) printVerdict(cmd *cobra.Command, report *reports.Report) error {
	if err := a.printReport(cmd, report); err != nil {
		return err
	}
	return verdictStatus(report.Verdict)
}

// printNotVerified ends a verification that failed, with a result for programs and the reason for people.
func (a *app) printNotVerified(cmd *cobra.Command, result object, reason error) error {
	result["verified"] = false
	result["reason"] = reason.Error()
	printError(cmd.ErrOrStderr(), reason)
	if err := a.print(cmd, result, "NOT VERIFIED"); err != nil {
		return err
	}
	return exitRefused
}

// table returns rows as lines with aligned columns. Each cell is escaped, so that none can begin a column or a row.
func table(rows [][]string) []string {
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		var cells []string
		for _, cell := range row {
			cells = append(cells, safetext.Line(cell))
		}
		fmt.Fprintln(columns, strings.Join(cells, "\t"))
	}
	_ = columns.Flush() // it writes to memory
	var lines []string
	for line := range strings.Lines(text.String()) {
		lines = append(lines, strings.TrimRight(line, " \n"))
	}
	return lines
}
