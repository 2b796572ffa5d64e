package main

import (
	"cmp"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"vet.invalid/vet/gateway"
	"vet.invalid/vet/internal/config/callrules"
	"vet.invalid/vet/internal/mcp/labels"
	"vet.invalid/vet/internal/mcp/toolcall"
	"vet.invalid/vet/registry"
)

func (a *app) explainCallCommand() *cobra.Command {
	var call gateway.Call
	cmd := &cobra.Command{
		Use:   "explain NAME TOOL [JSON_ARGUMENTS]",
		Short: "Say what a call would get from the gateway, and why",
		Long: "Say what a call would get from the gateway, and why. No server is started.\n" +
			"Exit status: 0 it is allowed, 1 it is denied, 3 the user is asked.",
		Example: `  vet policy explain bank transfer '{"amount": 900}' --user dana@example.com --group finance`,
		Args:    nameToolAndArguments,
		RunE: a.withRegistry(func(cmd *cobra.Command, r *registry.Registry, args []string) error {
			return a.explainCall(cmd, r, args, call)
		}),
	}
	cmd.Flags().StringVar(&call.User, "user", "", "the `person` who calls (default: you)")
	cmd.Flags().StringSliceVar(&call.Groups, "group", nil, "a `group` that they are in")
	a.addKeyFlag(cmd)
	return cmd
}

func (a *app) explainCall(cmd *cobra.Command, r *registry.Registry, args []string, call gateway.Call) error {
	call.User = cmp.Or(call.User, actor())
	call.Server = args[0]
	call.Tool = args[1]
	var err error
	if call.Arguments, err = toolcall.ParseArguments(argumentsIn(args)); err != nil {
		return err
	}
	g, err := a.newGateway(cmd, r, gatewayFlags{})
	if err != nil {
		return err
	}
	explained, err := g.Explain(cmd.Context(), call)
	if err := errors.Join(err, g.Close()); err != nil {
		return err
	}
	lines := []string{
		strings.ToUpper(explained.Outcome) + "  " + call.Server + " " + call.Tool + ", for " + call.User,
		"  why: " + explained.Why,
	}
	if len(explained.Labels) > 0 {
		lines = append(lines, "  labels: "+labels.Format(explained.Labels))
	}
	for _, limit := range explained.Limits {
		lines = append(lines, "  limit: "+limit)
	}
	if explained.Flows != "" {
		lines = append(lines, "  flows: "+explained.Flows)
	}
	if err := a.print(cmd, explained, lines...); err != nil {
		return err
	}
	switch explained.Outcome {
	case callrules.Deny:
		return exitRefused
	case callrules.Ask:
		return exitReview
	}
	return nil
}
