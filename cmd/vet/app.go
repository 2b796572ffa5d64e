package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/user"

	"github.com/spf13/cobra"

	"vet.invalid/vet/internal/pipeline"
	"vet.invalid/vet/internal/safetext"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
)

const (
	formatText = "text"
	formatJSON = "json"
)

// app is what every command shares.
type app struct {
	format, policyFile string
	home               pipeline.Home
}

func (a *app) prepare(*cobra.Command, []string) (err error) {
	if a.format != formatText && a.format != formatJSON {
		return fmt.Errorf("there is no format %q: choose text or json", a.format)
	}
	a.home, err = pipeline.FindHome()
	return err
}

// actor is who the audit log names.
func actor() string {
	if current, err := user.Current(); err == nil {
		return cmp.Or(os.Getenv("VET_USER"), current.Username)
	}
	return cmp.Or(os.Getenv("VET_USER"), fmt.Sprint("uid ", os.Getuid()))
}

// withRegistry adapts a command's work to having the registry open.
func (a *app) withRegistry(work func(*cobra.Command, *registry.Registry, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		r, err := registry.Open(cmd.Context(), string(a.home), actor())
		if err != nil {
			return err
		}
		err = work(cmd, r, args)
		if closeErr := r.Close(); closeErr != nil {
			printError(cmd.ErrOrStderr(), closeErr) // the work itself is already on disk
		}
		return err
	}
}

// exactly is cobra.ExactArgs with a message that shows the usage.
func exactly(count int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != count {
			return errors.New("usage: " + cmd.UseLine())
		}
		return nil
	}
}

// print writes value as JSON, or else the lines, escaped.
func (a *app) print(cmd *cobra.Command, value any, lines ...string) error {
	if a.format == formatJSON {
		encoder := json.NewEncoder(cmd.OutOrStdout())
		encoder.SetIndent("", "  ")
		return encoder.Encode(value)
	}
	for _, line := range lines {
		if _, err := fmt.Fprintln(cmd.OutOrStdout(), safetext.Line(line)); err != nil {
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

// printVerdict prints a report and ends the command with its verdict.
func (a *app) printVerdict(cmd *cobra.Command, report *reports.Report) error {
	if err := a.printReport(cmd, report); err != nil {
		return err
	}
	return map[reports.Verdict]exitStatus{reports.Pass: exitPass, reports.Review: exitReview, reports.Reject: exitRefused}[report.Verdict]
}
