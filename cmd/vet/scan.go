package main

import (
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"vet.invalid/vet/internal/config/clientconfig"
	"vet.invalid/vet/pipeline"
	"vet.invalid/vet/reports"
)

func (a *app) scanCommand() *cobra.Command {
	b := &batch{app: a}
	cmd := &cobra.Command{
		Use:   "scan [TARGET|SKILL|LISTING.json|CLIENT_CONFIG...]",
		Short: "Read a server's files, a skill, a saved listing or a client's configuration; start and store nothing",
		Long: "Read a server's files, a skill or plugin, a saved tools/list result or a client's configuration.\n" +
			"No server is started, and nothing is stored.\n" +
			"With no target, it reads every client configuration of this user.\n\n" + targetHelp,
		RunE: func(cmd *cobra.Command, targets []string) error {
			if len(targets) == 0 {
				return b.scanClients(cmd)
			}
			return b.run(cmd, nil, targets, scanOne)
		},
	}
	b.addFlags(cmd)
	return cmd
}

// scanClients scans each file in which this user's clients list a server.
func (b *batch) scanClients(cmd *cobra.Command) error {
	if b.changedSince != "" { // as from a pattern that matched no folder
		return errors.New("--changed-since needs the targets among which to look")
	}
	folder, err := os.Getwd()
	if err != nil {
		return err
	}
	files := clientconfig.Find(folder)
	if len(files) == 0 && b.format == formatText && len(b.outputs) == 0 {
		return b.print(cmd, nil, "No client of yours lists a server, in its own files or in this folder's.")
	}
	b.isSeveral = true
	return b.run(cmd, nil, files, scanOne)
}

func scanOne(ctx context.Context, p *pipeline.Pipeline, target string) (*reports.Report, error) {
	return p.Scan(ctx, pipeline.Request{Target: target})
}
