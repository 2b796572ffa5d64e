package main

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"

	"vet.invalid/vet/pipeline"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/service"
)

func (a *app) submitCommand() *cobra.Command {
	var request pipeline.Request
	var dryRun, locked bool
	b := &batch{app: a}
	submit := func(cmd *cobra.Command, r *registry.Registry, _ []string) error {
		return b.run(cmd, r, func(ctx context.Context, p *pipeline.Pipeline, target string) (*reports.Report, error) {
			request.Target = target
			if remote, isRemote := p.Service.(*service.Client); isRemote && !dryRun {
				return remote.Submit(ctx, request, a.home, p.Progress)
			}
			return p.Submit(ctx, request)
		})
	}
	cmd := &cobra.Command{
		Use:   "submit TARGET... [flags] [-- SERVER_ARGS...]",
		Short: "Pin, scan and run a server, then sign it, hold it or reject it",
		Long:  "Pin, scan and run a server, then sign it, hold it or reject it.\n\n" + targetHelp,
		Example: `  vet submit ./notes-mcp
  vet submit npm:@modelcontextprotocol/server-filesystem@2026.8.31
  vet submit npm:notes-mcp --env NOTES_API_KEY -- --read-only
  vet submit servers/* --dry-run --changed-since origin/main --output sarif=vet.sarif`,
		Args: targetsAndArguments(&request, &b.targets),
		RunE: func(cmd *cobra.Command, args []string) error {
			if locked {
				request.Lock = pipeline.RequireLock
			}
			switch {
			case len(b.targets) > 1 && (request.Name != "" || len(request.Args) > 0):
				return errors.New("--name and a server's arguments go with one target\n  next: put them in each folder's vet.yaml")
			case dryRun || service.IsURL(cmp.Or(a.otherRegistry, a.machine.Registry)):
				return submit(cmd, nil, args)
			case a.otherRegistry != "":
				return errFolderIsRead
			}
			return a.withRegistry(submit)(cmd, args)
		},
	}
	addLaunchFlags(cmd, &request)
	b.addFlags(cmd)
	cmd.Flags().StringVar(&request.Name, "name", "", "its name in the registry (default: the package's own)")
	cmd.Flags().StringVar(&request.Owner, "owner", "", "who answers for it")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "give the verdict, but store and sign nothing")
	cmd.Flags().BoolVar(&locked, "locked", false, "refuse a target that has no vet.lock; one that is there is always checked")
	return cmd
}

func (a *app) lockCommand() *cobra.Command {
	request, b := pipeline.Request{Lock: pipeline.WriteLock}, &batch{app: a, failOn: string(reports.Reject)}
	cmd := &cobra.Command{
		Use: "lock FOLDER...", Short: "Vet a folder without storing it, and write its pins and surface to vet.lock",
		Args: targetsAndArguments(&request, &b.targets),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return b.run(cmd, nil, func(ctx context.Context, p *pipeline.Pipeline, target string) (*reports.Report, error) {
				request.Target = target
				report, err := p.Submit(ctx, request)
				if err == nil && report.Digests.Surface == "" {
					return nil, errors.New("there is no surface to lock: " + report.Coverage.Gaps[0])
				}
				return report, err
			})
		},
	}
	addLaunchFlags(cmd, &request)
	return cmd
}

const targetHelp = `TARGET is a folder, npm:PKG[@VERSION], pypi:PKG[@VERSION], go:MODULE[@VERSION],
git+URL[#REF[:FOLDER]], oci:REF, an .mcpb file, a server.json, or a remote server's URL.`

func addLaunchFlags(cmd *cobra.Command, request *pipeline.Request) {
	cmd.Flags().StringArrayVar(&request.Env, "env", nil, "a variable that the server needs, as `NAME=VALUE`; a credential gets a stand-in and needs no value")
	cmd.Flags().StringArrayVar(&request.Headers, "header", nil, "a header for a remote server, as `'Name: ${VARIABLE}'`; the variable's real value is sent")
	cmd.Flags().StringVar(&request.Sandbox, "sandbox", "", "the `kind` of sandbox: auto, native, docker, gvisor, microvm or wasm (default: the policy's, or auto)")
	cmd.Flags().Uint64Var(&request.Seed, "seed", 0, "repeat the run that had this seed (default: a new one)")
}

// targetsAndArguments takes "TARGET... -- ARGS..." apart.
func targetsAndArguments(request *pipeline.Request, targets *[]string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if *targets = args; cmd.ArgsLenAtDash() >= 0 {
			*targets, request.Args = args[:cmd.ArgsLenAtDash()], args[cmd.ArgsLenAtDash():]
		}
		if !cmd.Flags().Changed("seed") {
			request.Seed = pipeline.NewSeed()
		}
		return atLeastOne(cmd, *targets)
	}
}
