package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/registry"
)

func (a *app) publishCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "publish [HOST/PATH]",
		Short: "Copy the approvals to an OCI registry, for other machines to run",
		Long: "Copy the approved images, their signatures and a signed list of them to an OCI registry, " +
			"with Docker's credentials.\n" +
			"With publish set in the policy, this is also done after every decision and every re-scan.",
		Args: cobra.MaximumNArgs(1),
		RunE: a.withOwnRegistry(a.publish),
	}
}

func (a *app) publish(cmd *cobra.Command, r *registry.Registry, args []string) error {
	rules, err := a.policy()
	if err != nil {
		return err
	}
	repository := rules.Publish
	if len(args) > 0 && args[0] != "" {
		repository = args[0]
	}
	if repository == "" {
		return usageError(cmd, args)
	}
	approved, err := publishTo(cmd.Context(), r, repository)
	if err != nil {
		return err
	}
	line := "PUBLISHED  " + safetext.Count(approved, "approval") + " to " + repository
	return a.print(cmd, object{"repository": repository, "approved": approved}, line)
}

// publishIfPolicyAsks goes on even if the command was interrupted, since other machines must learn what it decided.
func (a *app) publishIfPolicyAsks(cmd *cobra.Command, r *registry.Registry) error {
	rules, err := a.policy()
	if err != nil {
		return err
	}
	if rules.Publish == "" {
		return nil
	}
	_, err = publishTo(context.WithoutCancel(cmd.Context()), r, rules.Publish)
	return err
}

// publishTo copies the approvals to a repository, and returns how many there are.
func publishTo(ctx context.Context, r *registry.Registry, repository string) (int, error) {
	approved, err := r.Publish(ctx, repository)
	if err != nil {
		return 0, fmt.Errorf("publish to %s: %w\n"+
			"  next: other machines do not know of the latest decisions until vet publish succeeds", repository, err)
	}
	return approved, nil
}
