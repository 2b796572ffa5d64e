package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/user"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"vet.invalid/vet/internal/machine"
	"vet.invalid/vet/internal/pipeline"
	"vet.invalid/vet/internal/policy"
	"vet.invalid/vet/internal/safetext"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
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
	home               pipeline.Home
	machine            machine.Config
}

func (a *app) prepare(cmd *cobra.Command, _ []string) (err error) {
	if formats := strings.Fields(cmp.Or(cmd.Annotations[formatsKey], "text json")); !slices.Contains(formats, a.format) {
		return fmt.Errorf("%s has no format %q: choose %s", cmd.CommandPath(), a.format, strings.Join(formats, ", "))
	}
	if a.machine, err = machine.Load(); err == nil {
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

// withRegistry adapts a command's work to having the registry open.
func (a *app) withRegistry(work func(*cobra.Command, *registry.Registry, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		r, err := registry.Open(cmd.Context(), string(a.home), actor())
		if err != nil {
			return err
		}
		err = work(cmd, r, args)
		if publishErr := a.publishIfDue(cmd, r); publishErr != nil {
			err = gravest(statusOf(err, cmd.ErrOrStderr()), statusOf(publishErr, cmd.ErrOrStderr()))
		}
		if closeErr := r.Close(); closeErr != nil {
			printError(cmd.ErrOrStderr(), closeErr) // the work itself is already on disk
		}
		return err
	}
}

func (a *app) addRegistryFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&a.otherRegistry, "registry", "", "a registry's state `folder` to compare with; it needs no private key (default: $VET_HOME)")
}

// withPipeline runs work with progress shown. With no registry to write to, it reads one if there is one.
func (a *app) withPipeline(cmd *cobra.Command, r *registry.Registry, work func(context.Context, *pipeline.Pipeline) error) error {
	rules, err := a.policy()
	if err != nil {
		return err
	}
	history := r
	if r == nil {
		if history, err = registry.OpenExisting(cmd.Context(), cmp.Or(a.otherRegistry, string(a.home))); err != nil {
			return err
		} else if history != nil {
			defer history.Close()
		} else if a.otherRegistry != "" {
			return fmt.Errorf("there is no registry in %s", a.otherRegistry)
		}
	}
	progress := startProgress()
	defer progress.stop()
	return work(cmd.Context(), &pipeline.Pipeline{Home: a.home, Policy: rules, Registry: r, History: history, Progress: progress.show})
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
