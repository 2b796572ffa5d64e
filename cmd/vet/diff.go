package main

import (
	"github.com/spf13/cobra"

	"vet.invalid/vet/service"
)

func (a *app) diffCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "diff A [B]",
		Short: "Show what changed from one entry to another, with what adds risk first",
		Long: "Show what changed from one entry to another, with what adds risk first.\n" +
			"Given one name, it compares the entry signed last with the one submitted last.\n" + nameHelp,
		Args: cobra.MatchAll(atLeastOne, cobra.MaximumNArgs(2)),
		RunE: a.withOperations(a.diff),
	}
}

func (a *app) diff(cmd *cobra.Command, ops service.Operations, args []string) error {
	from := "" // the entry signed last
	if len(args) == 2 {
		from = args[0]
	}
	diff, err := ops.Diff(cmd.Context(), from, args[len(args)-1])
	if err != nil {
		return err
	}
	if a.format == formatJSON {
		return a.print(cmd, diff)
	}
	return diff.WriteText(cmd.OutOrStdout())
}
