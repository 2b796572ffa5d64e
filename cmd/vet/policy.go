package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/pipeline"
)

func (a *app) policyCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "policy", Short: "Check the policy"}
	cmd.AddCommand(&cobra.Command{
		Use:   "test",
		Short: "Check the policy file, and try the company's own rules on their examples",
		Args:  cobra.NoArgs,
		RunE:  a.testPolicy,
	})
	cmd.AddCommand(a.explainCallCommand())
	return cmd
}

func (a *app) testPolicy(cmd *cobra.Command, _ []string) error {
	inForce, err := a.policy()
	if err != nil {
		return err
	}
	tests := pipeline.TestRules(inForce)
	var lines []string
	for _, rule := range inForce.Text.Rules {
		if !slices.ContainsFunc(tests, func(test pipeline.RuleTest) bool { return test.Rule == rule.ID }) {
			lines = append(lines, fmt.Sprintf("note  %s has no examples; give it flags and passes", rule.ID))
		}
	}
	failed := 0
	for _, test := range tests {
		switch {
		case test.Flagged == test.Wanted:
			continue
		case test.Wanted:
			lines = append(lines, fmt.Sprintf("FAIL  %s misses %q", test.Rule, test.Text))
		default:
			lines = append(lines, fmt.Sprintf("FAIL  %s wrongly flags %q", test.Rule, test.Text))
		}
		failed++
	}
	rules := safetext.Count(len(inForce.Text.Rules), "rule")
	lines = append(lines, fmt.Sprintf("%s, %s, %d failed", rules, safetext.Count(len(tests), "example"), failed))
	if err := a.print(cmd, object{"tests": tests, "failed": failed}, lines...); err != nil {
		return err
	}
	if failed > 0 {
		return exitRefused
	}
	return nil
}
