package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mitchellh/go-wordwrap"
	"github.com/spf13/cobra"

	"vet.invalid/vet/internal/text/suggest"
	"vet.invalid/vet/pipeline"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
)

func (a *app) doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use: "doctor", Short: "Check that this machine can vet servers", Args: exactly(0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			checks, status := pipeline.Doctor(cmd.Context(), a.home, a.policy, func() (*registry.Registry, error) { return a.open(cmd.Context(), nil) }), exitPass
			var lines []string
			for _, check := range checks {
				state := "ok"
				if !check.OK && check.Required {
					state, status = "FAILED", exitFailed
				} else if !check.OK {
					state = "missing"
				}
				lines = append(lines, strings.Split(fmt.Sprintf("%-8s %-9s %s", state, check.Name, check.Detail), "\n")...)
			}
			return cmp.Or(a.print(cmd, map[string]any{"ok": status == exitPass, "checks": checks}, lines...), error(status))
		},
	}
}

func (a *app) explainCommand() *cobra.Command {
	return &cobra.Command{
		Use: "explain [RULE]", Short: "Explain a rule, or list them all", Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			rules := pipeline.Rules()
			var ids []string
			var rows [][]string
			for _, rule := range rules {
				ids, rows = append(ids, rule.ID), append(rows, []string{rule.ID, string(rule.Severity), rule.Summary})
			}
			if len(args) == 0 {
				return a.print(cmd, map[string]any{"rules": rules}, table(rows)...)
			}
			at := slices.Index(ids, args[0])
			if at < 0 {
				return fmt.Errorf("there is no rule %q%s\n  next: vet explain", args[0], suggest.Hint(args[0], ids))
			}
			return a.print(cmd, rules[at], explanation(rules[at])...)
		},
	}
}

func explanation(rule reports.Rule) []string {
	const width = 88
	text := fmt.Sprintf("%s (%s)\n\n%s\n\n%s\n\nExample: %s\nFix: %s", rule.ID, rule.Severity, rule.Summary, rule.Risk, rule.Example, rule.Fix)
	return strings.Split(wordwrap.WrapString(text, width), "\n")
}
