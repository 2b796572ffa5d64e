package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"vet.invalid/vet/pipeline"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/service"
)

// submitFlags holds the flags and arguments of vet submit.
type submitFlags struct {
	launchFlags
	batch  batch
	dryRun bool
	locked bool
}

func (a *app) submitCommand() *cobra.Command {
	given := &submitFlags{batch: batch{app: a}}
	cmd := &cobra.Command{
		Use:   "submit TARGET... [flags] [-- SERVER_ARGS...]",
		Short: "Pin, scan and run a server, then sign it, hold it or reject it",
		Long:  "Pin, scan and run a server, then sign it, hold it or reject it.\n\n" + targetHelp,
		Example: `  vet submit ./notes-mcp
  vet submit npm:@modelcontextprotocol/server-filesystem@2026.8.31
  vet submit npm:notes-mcp --env NOTES_API_KEY -- --read-only
  vet submit servers/* --dry-run --changed-since origin/main --output sarif=vet.sarif`,
		Args: given.parseArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.submit(cmd, given)
		},
	}
	given.addTo(cmd)
	given.batch.addFlags(cmd)
	flags := cmd.Flags()
	flags.StringVar(&given.request.Name, "name", "", "its name in the registry (default: the package's own)")
	flags.StringVar(&given.request.Owner, "owner", "", "who answers for it")
	flags.BoolVar(&given.dryRun, "dry-run", false, "give the verdict, but store and sign nothing")
	flags.BoolVar(&given.locked, "locked", false,
		"refuse a target that has no vet.lock; one that is there is always checked")
	return cmd
}

func (a *app) submit(cmd *cobra.Command, given *submitFlags) error {
	if given.locked {
		given.request.Lock = pipeline.RequireLock
	}
	isAboutOneServer := given.request.Name != "" || len(given.request.Args) > 0
	if isAboutOneServer && len(given.targets) > 1 {
		return errors.New("--name and a server's arguments go with one target\n" +
			"  next: put them in each folder's vet.yaml")
	}
	if given.dryRun || a.usesService() {
		return given.batch.run(cmd, nil, given.targets, given.submitOne)
	}
	if a.registryFlag != "" {
		return errFolderIsReadOnly
	}
	submitAndStore := a.withRegistry(func(cmd *cobra.Command, r *registry.Registry, targets []string) error {
		return given.batch.run(cmd, r, targets, given.submitOne)
	})
	return submitAndStore(cmd, given.targets)
}

// submitOne hands a target to the service if one is in use. A dry run is always done on this machine.
func (f *submitFlags) submitOne(ctx context.Context, p *pipeline.Pipeline, target string) (*reports.Report, error) {
	request := f.requestFor(target)
	if client, hasService := p.Service.(*service.Client); hasService && !f.dryRun {
		return client.Submit(ctx, request, p.Home, p.Progress)
	}
	return p.Submit(ctx, request)
}
