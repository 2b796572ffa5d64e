package main

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/service"
)

// decisionFlags is a decision as a command's flags give it. Each command has only some of them.
type decisionFlags struct {
	service.Decision
	until       string
	allVersions bool
}

// decision completes the decision with the command's arguments, which are NAME and perhaps FINDING.
func (f decisionFlags) decision(args []string) (service.Decision, error) {
	until, err := service.ParseTime(f.until)
	if err != nil {
		return service.Decision{}, fmt.Errorf("--until: %w", err)
	}
	decision := f.Decision
	decision.Until = until
	if f.allVersions {
		decision.Action = service.RevokeAll
	}
	if len(args) > 1 {
		decision.Finding = args[1]
	}
	return decision, nil
}

func (a *app) approveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "approve NAME --reason TEXT",
		Short: "Sign an entry, with the rights that it was seen to need or was last granted",
		Args:  exactly(1),
	}
	given := a.takesDecision(cmd, service.Approve)
	flags := cmd.Flags()
	flags.StringArrayVar(&given.Grant, "grant", nil,
		"add a right, as `KIND=VALUE`: network=HOST:PORT, private=HOST, read=PATH, write=PATH, exec=PROGRAM, "+
			"env=NAME[@HOST[,PLACE]], app=USE:ORIGIN, client=sampling, client=elicitation or autorun=FILE")
	flags.StringArrayVar(&given.Drop, "drop", nil, "leave out a right, as `KIND=VALUE`, or a tool, as tool=NAME")
	flags.StringArrayVar(&given.Set, "set", nil,
		"the company's value for a setting of the report, as `SETTING=VALUE`; a host in it brings its rights along")
	flags.StringArrayVar(&given.UserSettings, "user-setting", nil,
		"leave a setting to each user, as `SETTING[=GLOB]`; one that holds a host needs the pattern")
	flags.StringArrayVar(&given.Labels, "label", nil,
		"correct a tool's labels, as `TOOL=LABELS`: some of private, untrusted, sends and changes, or none")
	flags.StringVar(&given.Second, "second", "",
		"start from the rights that another admin endorsed, by the `id` that vet show gives")
	flags.StringVar(&given.until, "until", "",
		"the `date` or time at which the rights in --grant end, or with none, every host's")
	return cmd
}

func (a *app) rejectCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "reject NAME --reason TEXT",
		Short: "Refuse an entry that is held for review",
		Args:  exactly(1),
	}
	a.takesDecision(cmd, service.Reject)
	return cmd
}

func (a *app) revokeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "revoke NAME --reason TEXT",
		Short: "Withdraw the approval that was signed last",
		Args:  exactly(1),
	}
	given := a.takesDecision(cmd, service.Revoke)
	cmd.Flags().BoolVar(&given.allVersions, "all", false, "withdraw every version's")
	return cmd
}

func (a *app) waiveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "waive NAME FINDING --reason TEXT",
		Short: "Set a finding aside, on one image and for a time",
		Long:  "FINDING is a finding's id, or a rule's to waive each of its findings.\n",
		Args:  exactly(2),
	}
	given := a.takesDecision(cmd, service.Waive)
	cmd.Flags().StringVar(&given.until, "until", "", "the `date` on which the waiver ends (default: in 90 days)")
	return cmd
}

func (a *app) unwaiveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "unwaive NAME FINDING --reason TEXT",
		Short: "Withdraw a waiver, and revoke an approval that needed it",
		Long:  "FINDING is a finding's id, or a rule's to withdraw the waiver of each of its findings.\n",
		Args:  exactly(2),
	}
	a.takesDecision(cmd, service.Unwaive)
	return cmd
}

// takesDecision gives cmd what all decisions share: the work, --reason, --if-state, and the help on names.
// It returns the values to which the command binds any flags of its own.
func (a *app) takesDecision(cmd *cobra.Command, action string) *decisionFlags {
	given := &decisionFlags{Decision: service.Decision{Action: action}}
	cmd.Long = cmd.Short + ".\n" + cmd.Long + nameHelp
	cmd.RunE = a.withOperations(func(cmd *cobra.Command, ops service.Operations, args []string) error {
		decision, err := given.decision(args)
		if err != nil {
			return err
		}
		decided, err := ops.Decide(cmd.Context(), args[0], decision)
		if err != nil {
			return err
		}
		return a.printDecided(cmd, decided)
	})
	requireReason(cmd, &given.Reason)
	cmd.Flags().Int64Var(&given.IfState, "if-state", 0,
		"refuse if anything was decided since vet show --format json gave this `state`")
	return given
}

// requireReason adds --reason to a command, and refuses to run it without one.
func requireReason(cmd *cobra.Command, reason *string) {
	cmd.Flags().StringVar(reason, "reason", "", "why, for the audit log (required)")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if strings.TrimSpace(*reason) == "" {
			return errors.New("a reason is required, for the audit log\n  next: add --reason TEXT")
		}
		return nil
	}
}

// printDecided shows what a decision did. An approval that still needs another admin ends with exitReview.
func (a *app) printDecided(cmd *cobra.Command, decided *service.Decided) error {
	lines := decidedLines(decided)
	for _, note := range decided.Notes {
		lines = append(lines, "  note: "+note)
	}
	if err := a.print(cmd, decided, lines...); err != nil {
		return err
	}
	if decided.Awaited > 0 {
		return exitReview
	}
	return nil
}

func decidedLines(decided *service.Decided) []string {
	entry := strings.TrimSpace(decided.Name+" "+decided.Version) + "  " + reports.ShortDigest(decided.Image)
	switch {
	case decided.Awaited > 0:
		admins := safetext.Count(decided.Awaited, "more admin")
		return []string{
			"ENDORSED  " + entry + "; it is signed once " + admins + " approves the same",
			"  rights: " + service.RightsInWords(*decided.Rights),
		}
	case decided.Rights != nil:
		return []string{"APPROVED  " + entry, "  rights: " + service.RightsInWords(*decided.Rights)}
	case decided.Revoked > 0:
		return []string{"REVOKED  " + decided.Name + ": " + safetext.Count(decided.Revoked, "approval")}
	case decided.Waived != nil:
		return findingLines("WAIVED until "+decided.Expires.Format(time.DateOnly), decided.Waived)
	case decided.Unwaived != nil:
		return findingLines("UNWAIVED", decided.Unwaived)
	}
	return []string{strings.ToUpper(string(decided.Status)) + "  " + entry}
}

func findingLines(lead string, findings []reports.Finding) []string {
	var lines []string
	for _, f := range findings {
		lines = append(lines, fmt.Sprintf("%s  %s  %s: %s", lead, f.ID, f.Rule, f.Message))
	}
	return lines
}
