package main

import (
	"context"

	"github.com/spf13/cobra"

	"vet.invalid/vet/internal/pipeline"
	"vet.invalid/vet/reports"
)

func (a *app) scanCommand() *cobra.Command {
	return &cobra.Command{
		Use: "scan TARGET|LISTING.json|CLIENT_CONFIG", Short: "Read a server's files, a saved listing or a client's configuration; start and store nothing",
		Long: "Read a server's files, a saved tools/list result or a client's configuration. No server is started, and nothing is stored.\n\n" + targetHelp,
		Args: exactly(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			report, err := a.runPipeline(cmd, nil, func(ctx context.Context, p *pipeline.Pipeline) (*reports.Report, error) {
				return p.Scan(ctx, pipeline.Request{Target: args[0]})
			})
			if err != nil {
				return err
			}
			return a.printVerdict(cmd, report)
		},
	}
}
