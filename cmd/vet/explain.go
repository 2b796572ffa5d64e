package main

import (
	"fmt"
	"strings"

	"github.com/mitchellh/go-wordwrap"
	"github.com/spf13/cobra"

	"vet.invalid/vet/internal/text/suggest"
	"vet.invalid/vet/pipeline"
	"vet.invalid/vet/reports"
)

func (a *app) explainCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "explain [RULE]",
		Short: "Explain a rule, or list them all",
		Args:  cobra.MaximumNArgs(1),
		RunE:  a.explain,
	}
}

func (a *app) explain(cmd *cobra.Command, args []string) error {
	rules := pipeline.Rules()
	if len(args) == 0 {
		return a.print(cmd, object{"rules": rules}, ruleTable(rules)...)
	}
	rule, err := findRule(rules, args[0])
	if err != nil {
		return err
	}
	return a.print(cmd, rule, explanation(rule)...)
}

func findRule(rules []reports.Rule, id string) (reports.Rule, error) {
	var others []string
	for _, rule := range rules {
		if rule.ID == id {
			return rule, nil
		}
		others = append(others, rule.ID)
	}
	return reports.Rule{}, fmt.Errorf("there is no rule %q%s\n  next: vet explain", id, suggest.Hint(id, others))
}

func ruleTable(rules []reports.Rule) []string {
	var rows [][]string
	for _, rule := range rules {
		rows = append(rows, []string{rule.ID, string(rule.Severity), rule.Summary})
	}
	return table(rows)
}

func explanation(rule reports.Rule) []string {
	const width = 88
	text := fmt.Sprintf("%s (%s)\n\n%s\n\n%s\n\nExample: %s\nFix: %s",
		rule.ID, rule.Severity, rule.Summary, rule.Risk, rule.Example, rule.Fix)
	return strings.Split(wordwrap.WrapString(text, width), "\n")
}
