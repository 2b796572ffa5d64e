package main

import (
	"fmt"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/policy"
	"vet.invalid/vet/registry"
)

func (a *app) pruneCommand() *cobra.Command {
	var age string
	var dryRun bool
	cmd := &cobra.Command{
		Use: "prune", Short: "Remove unused caches, and the images of what was rejected or revoked", Args: exactly(0),
		Long: "Remove unused caches, and the images of what was rejected or revoked.\nReports, evidence and the audit log stay. It is safe while other vets are running.",
		RunE: a.withOwnRegistry(func(cmd *cobra.Command, r *registry.Registry, _ []string) error {
			wait, err := policy.ParseWait(age)
			if err != nil {
				return fmt.Errorf("--older-than: %w", err)
			}
			before := time.Now().Add(-wait)
			entries, cacheBytes, err := a.home.PruneCache(before, dryRun)
			if err != nil {
				return err
			}
			layers, imageBytes, err := r.Prune(cmd.Context(), before, dryRun)
			if err != nil {
				return err
			}
			return a.print(cmd, map[string]any{"cache_folders": entries, "layers": layers, "bytes": cacheBytes + imageBytes, "dry_run": dryRun},
				fmt.Sprintf("%s  %s: %s and %s", map[bool]string{false: "PRUNED", true: "WOULD PRUNE"}[dryRun], humanize.Bytes(uint64(cacheBytes+imageBytes)),
					safetext.Count(entries, "cache folder"), safetext.Count(layers, "image layer")))
		}),
	}
	cmd.Flags().StringVar(&age, "older-than", "30d", "keep what was used or decided within this `time`, such as 12h or 7d")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "only say how much would go")
	return cmd
}
