package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"vet.invalid/vet/cmd/internal/catalogue"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/registry"
)

// catalogueFlags holds the flags of vet catalogue init.
type catalogueFlags struct {
	plan   catalogue.Plan
	origin string
}

func (a *app) catalogueCommand() *cobra.Command {
	cmd := commandGroup("catalogue init", "Set up the git repository in which a company lists its servers",
		a.catalogueInitCommand())
	cmd.Aliases = []string{"catalog"}
	return cmd
}

func (a *app) catalogueInitCommand() *cobra.Command {
	var given catalogueFlags
	cmd := &cobra.Command{
		Use:   "init [FOLDER]",
		Short: "Lay out a catalogue repository, with its key and its CI jobs",
		Long: `Lay out a catalogue repository, with its key and its CI jobs, and print the steps that remain.
Run it on the machine that is to hold the registry; or anywhere, with --registry, if a service runs already.
No file is ever replaced. The private key stays in $VET_HOME, and the repository gets only the public one.`,
		Example: `  vet catalogue init catalogue --publish registry.example.com/mcp
  vet catalogue init catalogue --service https://vet.example.com --origin https://gitlab.com/example/catalogue`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			given.plan.Folder = "."
			if len(args) > 0 {
				given.plan.Folder = args[0]
			}
			return a.initCatalogue(cmd, given)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&given.plan.CI, "ci", "", "the CI `system`: github or gitlab (default: the origin's, else github)")
	flags.StringVar(&given.origin, "origin", "", "the repository's `URL` (default: the folder's git remote origin)")
	flags.StringVar(&given.plan.Service, "service", "", "the `URL` at which this machine is to run vet serve")
	flags.StringVar(&given.plan.Publish, "publish", "",
		"with no service, the OCI `repository` from which developers take the approvals")
	flags.StringVar(&given.plan.Release, "release", "", "the `URL` of the Linux tarball of vet that the jobs fetch")
	flags.StringVar(&given.plan.ReleaseSHA256, "release-sha256", "", "that tarball's `digest`")
	return cmd
}

func (a *app) initCatalogue(cmd *cobra.Command, given catalogueFlags) error {
	plan, err := a.completePlan(cmd.Context(), given)
	if err != nil {
		return err
	}
	if err := plan.Check(); err != nil {
		return err
	}
	keys, err := a.catalogueKeys(cmd.Context(), plan)
	if err != nil {
		return err
	}
	var trusted []string
	for _, key := range keys {
		if !key.Distrusted {
			trusted = append(trusted, key.Public)
		}
	}
	outcome, err := plan.Write(trusted)
	if err != nil {
		return err
	}
	steps := plan.Steps(outcome)
	result := object{"folder": plan.Folder, "files": outcome, "keys": keys, "steps": steps}
	return a.print(cmd, result, catalogueLines(plan, outcome, steps)...)
}

// completePlan fills in what the flags leave open, from the folder and from this machine.
func (a *app) completePlan(ctx context.Context, given catalogueFlags) (catalogue.Plan, error) {
	plan := given.plan
	plan.Home = string(a.home)
	if a.registryAddress() != "" {
		if !a.usesService() {
			return plan, errors.New("this machine is pointed at a registry that it does not hold\n" +
				"  next: run this on the machine that has the key, or give a service's URL as --registry")
		}
		if plan.Service != "" {
			return plan, errors.New("--service is for a new service, and this machine is pointed at one that runs\n" +
				"  next: leave out --service to use that one")
		}
		plan.Service = a.registryAddress()
		plan.ServiceIsThere = true
	}
	plan.Service = strings.TrimSuffix(plan.Service, "/")

	plan.Origin = catalogue.OriginOf(ctx, plan.Folder)
	if given.origin != "" {
		origin, err := catalogue.ParseOrigin(given.origin)
		if err != nil {
			return plan, err
		}
		plan.Origin = origin
	}
	plan.CI = cmp.Or(plan.CI, plan.Origin.LikelyCI())
	return plan, nil
}

// catalogueKeys returns the public keys of the service that runs, or else of this machine, which makes one if need be.
func (a *app) catalogueKeys(ctx context.Context, plan catalogue.Plan) ([]registry.Key, error) {
	client, err := a.serviceClient()
	if err != nil {
		return nil, err
	}
	if client != nil {
		return client.Keys(ctx)
	}
	if err := plan.HideKeysFromGit(); err != nil {
		return nil, err
	}
	r, err := a.openRegistry(ctx, nil)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return r.Keys()
}

func catalogueLines(plan catalogue.Plan, outcome catalogue.Outcome, steps []string) []string {
	lines := []string{"WROTE  " + safetext.Count(len(outcome.Written), "file") + " in " + plan.Folder}
	for _, path := range outcome.Written {
		lines = append(lines, "  "+path)
	}
	for _, path := range outcome.Kept {
		lines = append(lines, "KEPT   "+path+", which differs from what vet would write")
	}
	if plan.ServiceIsThere {
		lines = append(lines, "The private key stays with the service.")
	} else {
		lines = append(lines, "The private key is in "+plan.Home+"/keys. Keep a vet backup on another machine.")
	}
	lines = append(lines, "", "Next")
	for i, step := range steps {
		lines = append(lines, fmt.Sprintf("  %d. %s", i+1, step))
	}
	return lines
}
