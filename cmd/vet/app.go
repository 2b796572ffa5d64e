package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/user"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"vet.invalid/vet/cmd/internal/config"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/pipeline"
	"vet.invalid/vet/policy"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/service"
)

const (
	formatText = "text"
	formatJSON = "json"
	formatsKey = "formats" // the annotation of a command that has more than those two
)

// app is what every command shares.
type app struct {
	format, policyFile string
	otherRegistry      string
	keyFiles           []string
	telemetry          *service.Telemetry
	home               pipeline.Home
	machine            config.Config
}

func (a *app) prepare(cmd *cobra.Command, _ []string) (err error) {
	if formats := strings.Fields(cmp.Or(cmd.Annotations[formatsKey], "text json")); !slices.Contains(formats, a.format) {
		return fmt.Errorf("%s has no format %q: choose %s", cmd.CommandPath(), a.format, strings.Join(formats, ", "))
	}
	if a.machine, err = config.Load(); err == nil {
		a.home, err = pipeline.FindHome()
	}
	return err
}

// policy is the one that was named, or else the machine's, or else the state folder's.
func (a *app) policy() (policy.Policy, error) {
	inline := a.machine.Policy.Policy
	if inline == nil || a.policyFile != "" || os.Getenv("VET_POLICY") != "" {
		return a.home.Policy(a.policyFile)
	}
	if err := inline.Validate(pipeline.Rules()); err != nil {
		return *inline, fmt.Errorf("config %s: policy: %w", a.machine.Path, err)
	}
	return *inline, nil
}

// actor is who the audit log names.
func actor() string {
	if current, err := user.Current(); err == nil {
		return cmp.Or(os.Getenv("VET_USER"), current.Username)
	}
	return cmp.Or(os.Getenv("VET_USER"), fmt.Sprint("uid ", os.Getuid()))
}

func showUsage(cmd *cobra.Command, _ []string) error { return errors.New("usage: " + cmd.UseLine()) }

func atLeastOne(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return showUsage(cmd, args)
	}
	return nil
}

// exactly is cobra.ExactArgs with a message that shows the usage.
func exactly(count int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != count {
			return showUsage(cmd, args)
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
		if _, err := fmt.Fprintln(cmd.OutOrStdout(), safetext.Shown(line)); err != nil {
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
	return verdictStatus[report.Verdict]
}

var verdictStatus = map[reports.Verdict]exitStatus{reports.Pass: exitPass, reports.Review: exitReview, reports.Reject: exitRefused}
