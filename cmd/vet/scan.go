package main

import (
	"context"

	"github.com/spf13/cobra"

	"vet.invalid/vet/pipeline"
	"vet.invalid/vet/reports"
)

func (a *app) scanCommand() *cobra.Command {
	b := &batch{app: a}
	cmd := &cobra.Command{
		Use:   "scan TARGET|LISTING.json|CLIENT_CONFIG...",
		Short: "Read a server's files, a saved listing or a client's configuration; start and store nothing",
		Long: "Read a server's files, a saved tools/list result or a client's configuration. " +
			"No server is started, and nothing is stored.\n\n" + targetHelp,
		Args: atLeastOne,
		RunE: func(cmd *cobra.Command, targets []string) error {
			return b.run(cmd, nil, targets, scanOne)
		},
	}
	b.addFlags(cmd)
	return cmd
}

func scanOne(ctx context.Context, p *pipeline.Pipeline, target string) (*reports.Report, error) {
	return p.Scan(ctx, pipeline.Request{Target: target})
}
