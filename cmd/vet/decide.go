package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"vet.invalid/vet/internal/policy"
	"vet.invalid/vet/internal/surface"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
)

// decision is a command by which an admin changes where an entry stands.
type decision struct {
	use, short string
	find       func(*registry.Registry, context.Context, string) (registry.Entry, error)
	take       func(ctx context.Context, r *registry.Registry, entry registry.Entry, reason string) error
	outcome    reports.Status
}

func (a *app) decisionCommand(d decision) *cobra.Command {
	var reason string
	cmd := &cobra.Command{
		Use: d.use, Short: d.short, Long: d.short + ".\n" + nameHelp, Args: exactly(1),
		RunE: a.withRegistry(func(cmd *cobra.Command, r *registry.Registry, args []string) error {
			entry, err := d.find(r, cmd.Context(), args[0])
			if err != nil {
				return err
			}
			if err := d.take(cmd.Context(), r, entry, reason); err != nil {
				return err
			}
			entry.Status, entry.Signed = d.outcome, d.outcome == reports.Approved
			return a.print(cmd, entry, fmt.Sprintf("%s  %s  %s", strings.ToUpper(string(d.outcome)), strings.TrimSpace(entry.Name+" "+entry.Version), reports.ShortDigest(entry.Image)))
		}),
	}
	requireReason(cmd, &reason)
	return cmd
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
	var amendment policy.Amendment
	var until string
	cmd := a.decisionCommand(decision{
		use: "approve NAME --reason TEXT", short: "Sign an entry, with the rights that its report lists", find: (*registry.Registry).Find, outcome: reports.Approved,
		take: func(ctx context.Context, r *registry.Registry, entry registry.Entry, reason string) error {
			rules, err := a.policy()
			if err != nil {
				return err
			}
			report, err := r.Report(ctx, entry)
			if err != nil {
				return err
			}
			for _, tool := range surface.Tools(report.Surface) {
				amendment.Tools = append(amendment.Tools, tool.Name)
			}
			if until != "" {
				if amendment.Until, err = parseUntil(until); err != nil {
					return err
				}
			}
			rights, err := amendment.Apply(report.Permissions, string(a.home))
			if err != nil {
				return err
			}
			return r.Approve(ctx, entry, rights, reason, rules.Blocking)
		},
	})
	cmd.Flags().StringArrayVar(&amendment.Grant, "grant", nil,
		"add a right, as `KIND=VALUE`: network=HOST:PORT, private=HOST, read=PATH, write=PATH, exec=PROGRAM, env=NAME[@HOST[,PLACE]], client=sampling or client=elicitation")
	cmd.Flags().StringArrayVar(&amendment.Drop, "drop", nil, "leave out a right that the report lists, as `KIND=VALUE`, or a tool, as tool=NAME")
	cmd.Flags().StringVar(&until, "until", "", "the `date` or time at which the rights in --grant end, or with none, every host's")
	return cmd
}

func parseUntil(text string) (time.Time, error) {
	for _, layout := range []string{time.DateOnly, time.RFC3339} {
		if until, err := time.Parse(layout, text); err == nil && until.After(time.Now()) {
			return until.UTC(), nil
		}
	}
	return time.Time{}, fmt.Errorf("--until takes a date in the future, as YYYY-MM-DD or in RFC 3339, not %q", text)
}

func (a *app) rejectCommand() *cobra.Command {
	return a.decisionCommand(decision{
		use: "reject NAME --reason TEXT", short: "Refuse an entry that is held for review", find: (*registry.Registry).Find, outcome: reports.Rejected,
		take: func(ctx context.Context, r *registry.Registry, entry registry.Entry, reason string) error {
			return r.Reject(ctx, entry, reason)
		},
	})
}

func (a *app) revokeCommand() *cobra.Command {
	return a.decisionCommand(decision{
		use: "revoke NAME --reason TEXT", short: "Withdraw the approval that was signed last", find: (*registry.Registry).FindSigned, outcome: reports.Revoked,
		take: func(ctx context.Context, r *registry.Registry, entry registry.Entry, reason string) error {
			return r.Revoke(ctx, entry, reason)
		},
	})
}

func (a *app) waiveCommand() *cobra.Command {
	var reason, until string
	cmd := &cobra.Command{
		Use: "waive NAME FINDING --reason TEXT", Short: "Set a finding aside, on one image and for a time", Args: exactly(2),
		Long: "Set a finding aside, on one image and for a time, so that the entry can be approved.\nFINDING is a finding's id, or a rule's to waive each of its findings.\n" + nameHelp,
		RunE: a.withRegistry(func(cmd *cobra.Command, r *registry.Registry, args []string) error {
			expires, err := parseUntil(until)
			if err != nil {
				return err
			}
			entry, err := r.Find(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			waived, err := r.Waive(cmd.Context(), entry, args[1], reason, expires)
			if err != nil {
				return err
			}
			var lines []string
			for _, f := range waived {
				lines = append(lines, fmt.Sprintf("WAIVED until %s  %s  %s: %s", until, f.ID, f.Rule, f.Message))
			}
			return a.print(cmd, map[string]any{"name": entry.Name, "expires": expires, "waived": waived}, lines...)
		}),
	}
	requireReason(cmd, &reason)
	cmd.Flags().StringVar(&until, "until", time.Now().AddDate(0, 0, 90).Format(time.DateOnly), "the `date` on which the waiver ends")
	return cmd
}
