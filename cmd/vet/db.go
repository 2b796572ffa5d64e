package main

import (
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/pipeline"
)

func (a *app) dbCommand() *cobra.Command {
	return commandGroup("db update", "Keep the advisory database", &cobra.Command{
		Use:   "update [URL|PATH]",
		Short: "Fetch OSV's advisories, or read them from a file",
		Long: `Fetch OSV's advisories, or read them from a file.
The source is a URL with npm/all.zip, PyPI/all.zip and Go/all.zip under it, or one archive, folder or record.
The default is advisories.source in the policy, else OSV's own bucket.`,
		Args: cobra.MaximumNArgs(1),
		RunE: a.updateAdvisories,
	})
}

func (a *app) updateAdvisories(cmd *cobra.Command, args []string) error {
	source := "" // the default
	if len(args) > 0 {
		source = args[0]
	}
	var counts map[string]int
	err := a.withPipeline(cmd.Context(), nil, func(p *pipeline.Pipeline) (err error) {
		counts, err = p.UpdateAdvisories(cmd.Context(), source)
		return err
	})
	if err != nil {
		return err
	}
	var lines []string
	for _, ecosystem := range slices.Sorted(maps.Keys(counts)) {
		lines = append(lines, fmt.Sprintf("UPDATED  %-5s %s", ecosystem, safetext.Count(counts[ecosystem], "record")))
	}
	return a.print(cmd, object{"records": counts}, lines...)
}
