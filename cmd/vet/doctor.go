package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"vet.invalid/vet/pipeline"
	"vet.invalid/vet/registry"
)

func (a *app) doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Check that this machine can vet servers",
		Args:  exactly(0),
		RunE:  a.doctor,
	}
}

func (a *app) doctor(cmd *cobra.Command, _ []string) error {
	openRegistry := func() (*registry.Registry, error) { return a.openRegistry(cmd.Context(), nil) }
	checks := pipeline.Doctor(cmd.Context(), a.home, a.policy, openRegistry)
	failed := slices.ContainsFunc(checks, func(check pipeline.Check) bool { return check.Required && !check.OK })
	if err := a.print(cmd, object{"ok": !failed, "checks": checks}, checkLines(checks)...); err != nil {
		return err
	}
	if failed {
		return exitFailed
	}
	return nil
}

func checkLines(checks []pipeline.Check) []string {
	var lines []string
	for _, check := range checks {
		text := fmt.Sprintf("%-8s %-9s %s", checkState(check), check.Name, check.Detail)
		if check.Warning != "" {
			text += "\n  " + check.Warning
		}
		lines = append(lines, strings.Split(text, "\n")...)
	}
	return lines
}

func checkState(check pipeline.Check) string {
	switch {
	case check.OK && check.Warning != "":
		return "warning"
	case check.OK:
		return "ok"
	case check.Required:
		return "FAILED"
	}
	return "missing"
}
