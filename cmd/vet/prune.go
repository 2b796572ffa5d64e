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
	var olderThan string
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "prune",
		Short: "Remove unused caches, and the images of what was rejected or revoked",
		Long: "Remove unused caches, and the images of what was rejected or revoked.\n" +
			"Reports, evidence and the audit log stay. It is safe while other vets are running.",
		Args: exactly(0),
		RunE: a.withOwnRegistry(func(cmd *cobra.Command, r *registry.Registry, _ []string) error {
			age, err := policy.ParseWait(olderThan)
			if err != nil {
				return fmt.Errorf("--older-than: %w", err)
			}
			return a.prune(cmd, r, time.Now().Add(-age), dryRun)
		}),
	}
	cmd.Flags().StringVar(&olderThan, "older-than", "30d",
		"keep what was used or decided within this `time`, such as 12h or 7d")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "only say how much would go")
	return cmd
}

func (a *app) prune(cmd *cobra.Command, r *registry.Registry, before time.Time, dryRun bool) error {
	folders, cacheBytes, err := a.home.PruneCache(before, dryRun)
	if err != nil {
		return err
	}
	layers, imageBytes, err := r.Prune(cmd.Context(), before, dryRun)
	if err != nil {
		return err
	}
	size := cacheBytes + imageBytes
	heading := "PRUNED"
	if dryRun {
		heading = "WOULD PRUNE"
	}
	line := fmt.Sprintf("%s  %s: %s and %s", heading, humanize.Bytes(uint64(size)),
		safetext.Count(folders, "cache folder"), safetext.Count(layers, "image layer"))
	return a.print(cmd, object{"cache_folders": folders, "layers": layers, "bytes": size, "dry_run": dryRun}, line)
}
