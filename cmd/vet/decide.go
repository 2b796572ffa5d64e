package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/service"
)

// decisionCommand gives a command the work of taking a decision, which its flags fill in.
func (a *app) decisionCommand(cmd *cobra.Command, decision *service.Decision) *cobra.Command {
	cmd.Long = cmd.Short + ".\n" + cmd.Long + nameHelp
	cmd.RunE = a.withDesk(func(cmd *cobra.Command, d service.Desk, args []string) (err error) {
		if all, _ := cmd.Flags().GetBool("all"); all {
			decision.Action = service.RevokeAll
		} else if len(args) > 1 {
			decision.Finding = args[1]
		}
		until, _ := cmd.Flags().GetString("until") // not every decision has these two
		if decision.Until, err = service.ParseTime(until); err != nil {
			return fmt.Errorf("--until: %w", err)
		}
		decided, err := d.Decide(cmd.Context(), args[0], *decision)
		if err != nil {
			return err
		}
		lines := outcomeOf(decided)
		for _, note := range decided.Notes {
			lines = append(lines, "  note: "+note)
		}
		return cmp.Or(a.print(cmd, decided, lines...), error(map[bool]exitStatus{true: exitReview}[decided.Awaited > 0]))
	})
	requireReason(cmd, &decision.Reason)
	return cmd
}

func outcomeOf(d *service.Decided) (lines []string) {
	entry := strings.TrimSpace(d.Name+" "+d.Version) + "  " + reports.ShortDigest(d.Image)
	switch {
	case d.Awaited > 0:
		return []string{"ENDORSED  " + entry + "; it is signed once " + safetext.Count(d.Awaited, "more admin") + " approves the same", "  rights: " + service.RightsInWords(*d.Rights)}
	case d.Rights != nil:
		return []string{"APPROVED  " + entry, "  rights: " + service.RightsInWords(*d.Rights)}
	case d.Revoked > 0:
		return []string{"REVOKED  " + d.Name + ": " + safetext.Count(d.Revoked, "approval")}
	case d.Waived == nil:
		return []string{strings.ToUpper(string(d.Status)) + "  " + entry}
	}
	for _, f := range d.Waived {
		lines = append(lines, fmt.Sprintf("WAIVED until %s  %s  %s: %s", d.Expires.Format(time.DateOnly), f.ID, f.Rule, f.Message))
	}
	return lines
}

func requireReason(cmd *cobra.Command, reason *string) {
	cmd.Flags().StringVar(reason, "reason", "", "why, for the audit log (required)")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if strings.TrimSpace(*reason) == "" {
			return errors.New("a reason is required, for the audit log\n  next: add --reason TEXT")
		}
		return nil
	}
}

func (a *app) approveCommand() *cobra.Command {
	decision := &service.Decision{Action: service.Approve}
	cmd := &cobra.Command{Use: "approve NAME --reason TEXT", Short: "Sign an entry, with the rights that it was seen to need or was last granted", Args: exactly(1)}
	cmd.Flags().StringArrayVar(&decision.Grant, "grant", nil,
		"add a right, as `KIND=VALUE`: network=HOST:PORT, private=HOST, read=PATH, write=PATH, exec=PROGRAM, env=NAME[@HOST[,PLACE]], client=sampling or client=elicitation")
	cmd.Flags().StringArrayVar(&decision.Drop, "drop", nil, "leave out a right, as `KIND=VALUE`, or a tool, as tool=NAME")
	cmd.Flags().StringVar(&decision.Second, "second", "", "start from the rights that another admin endorsed, by the `id` that vet show gives")
	cmd.Flags().String("until", "", "the `date` or time at which the rights in --grant end, or with none, every host's")
	return a.decisionCommand(cmd, decision)
}

func (a *app) rejectCommand() *cobra.Command {
	return a.decisionCommand(&cobra.Command{Use: "reject NAME --reason TEXT", Short: "Refuse an entry that is held for review", Args: exactly(1)}, &service.Decision{Action: service.Reject})
}

func (a *app) revokeCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "revoke NAME --reason TEXT", Short: "Withdraw the approval that was signed last", Args: exactly(1)}
	cmd.Flags().Bool("all", false, "withdraw every version's")
	return a.decisionCommand(cmd, &service.Decision{Action: service.Revoke})
}

func (a *app) waiveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "waive NAME FINDING --reason TEXT", Short: "Set a finding aside, on one image and for a time", Args: exactly(2),
		Long: "FINDING is a finding's id, or a rule's to waive each of its findings.\n",
	}
	cmd.Flags().String("until", "", "the `date` on which the waiver ends (default: in 90 days)")
	return a.decisionCommand(cmd, &service.Decision{Action: service.Waive})
}
