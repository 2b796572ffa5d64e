package main

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"

	"github.com/spf13/cobra"

	"vet.invalid/vet/internal/pipeline"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
)

func (a *app) submitCommand() *cobra.Command {
	var request pipeline.Request
	var dryRun bool
	submit := func(cmd *cobra.Command, r *registry.Registry, _ []string) error {
		report, err := a.runPipeline(cmd, r, func(ctx context.Context, p *pipeline.Pipeline) (*reports.Report, error) {
			return p.Submit(ctx, request)
		})
		if err != nil {
			return err
		}
		return a.printVerdict(cmd, report)
	}
	cmd := &cobra.Command{
		Use:   "submit TARGET [flags] [-- SERVER_ARGS...]",
		Short: "Pin, scan and run a server, then sign it, hold it or reject it",
		Long:  "Pin, scan and run a server, then sign it, hold it or reject it.\n\n" + targetHelp,
		Example: `  vet submit ./notes-mcp
  vet submit npm:@modelcontextprotocol/server-filesystem@2026.8.31
  vet submit npm:notes-mcp --env NOTES_API_KEY -- --read-only`,
		Args: targetAndArguments(&request),
		RunE: func(cmd *cobra.Command, args []string) error {
			if dryRun {
				return submit(cmd, nil, args)
			}
			return a.withRegistry(submit)(cmd, args)
		},
	}
	addLaunchFlags(cmd, &request)
	cmd.Flags().StringVar(&request.Name, "name", "", "its name in the registry (default: the package's own)")
	cmd.Flags().StringVar(&request.Owner, "owner", "", "who answers for it")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "give the verdict, but store and sign nothing")
	return cmd
}

const targetHelp = `TARGET is a folder, npm:PKG[@VERSION], pypi:PKG[@VERSION], go:MODULE[@VERSION],
git+URL[#REF[:FOLDER]], oci:REF, an .mcpb file, a server.json, or a remote server's URL.`

func addLaunchFlags(cmd *cobra.Command, request *pipeline.Request) {
	cmd.Flags().StringArrayVar(&request.Env, "env", nil, "a variable that the server needs, as `NAME=VALUE`; a credential gets a stand-in and needs no value")
	cmd.Flags().StringVar(&request.Sandbox, "sandbox", "auto", "auto or native")
	cmd.Flags().Uint64Var(&request.Seed, "seed", 0, "repeat the run that had this seed (default: a new one)")
}

// targetAndArguments takes "TARGET -- ARGS..." into a request.
func targetAndArguments(request *pipeline.Request) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if dash := cmd.ArgsLenAtDash(); dash != 1 && (dash != -1 || len(args) != 1) {
			return errors.New("usage: " + cmd.UseLine())
		}
		request.Target, request.Args = args[0], args[1:]
		if !cmd.Flags().Changed("seed") {
			var random [8]byte
			_, _ = rand.Read(random[:])                             // it cannot fail
			request.Seed = binary.BigEndian.Uint64(random[:]) >> 11 // what JavaScript can hold exactly
		}
		return nil
	}
}

func (a *app) runPipeline(cmd *cobra.Command, r *registry.Registry, run func(context.Context, *pipeline.Pipeline) (*reports.Report, error)) (*reports.Report, error) {
	rules, err := a.home.Policy(a.policyFile)
	if err != nil {
		return nil, err
	}
	progress := startProgress()
	defer progress.stop()
	return run(cmd.Context(), &pipeline.Pipeline{Home: a.home, Policy: rules, Registry: r, Progress: progress.show})
}
