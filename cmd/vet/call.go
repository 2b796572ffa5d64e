package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"vet.invalid/vet/internal/mcp/toolcall"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/registry"
)

// callFlags holds the flags of vet call.
type callFlags struct {
	gatewayFlags
	timeout time.Duration
}

func (a *app) callCommand() *cobra.Command {
	var given callFlags
	cmd := &cobra.Command{
		Use:   "call NAME TOOL [JSON_ARGUMENTS]",
		Short: "Make one call of an approved server's tool, through the gateway",
		Long: "Make one call of an approved server's tool, through the gateway, and print its result.\n" +
			"Exit status: 0 a good result, 1 the gateway refused or the tool gave an error, 2 no call could be made.",
		Example: `  vet call notes list_notes
  vet call files read_text_file '{"path": "/workspace/README.md"}' --folder .`,
		Args: nameToolAndArguments,
		RunE: a.withRegistry(func(cmd *cobra.Command, r *registry.Registry, args []string) error {
			return a.call(cmd, r, args, given)
		}),
	}
	given.addTo(cmd)
	cmd.Flags().DurationVar(&given.timeout, "timeout", 5*time.Minute, "how long to wait for the result")
	a.addKeyFlag(cmd)
	return cmd
}

func nameToolAndArguments(cmd *cobra.Command, args []string) error {
	if len(args) < 2 || len(args) > 3 {
		return usageError(cmd, args)
	}
	return nil
}

// argumentsIn returns the JSON that follows a server's name and a tool's.
func argumentsIn(args []string) string {
	if len(args) < 3 {
		return "{}"
	}
	return cmp.Or(args[2], "{}")
}

func (a *app) call(cmd *cobra.Command, r *registry.Registry, args []string, given callFlags) error {
	request := toolcall.Request{Tool: args[1], Arguments: argumentsIn(args), Timeout: given.timeout, Version: version}
	g, err := a.newGateway(cmd, r, given.gatewayFlags)
	if err != nil {
		return err
	}
	reply, err := request.Make(cmd.Context(), func(ctx context.Context, in io.Reader, out io.Writer) error {
		return g.ServeStdio(ctx, args[0], in, out)
	})
	if err := errors.Join(err, g.Close()); err != nil {
		return err
	}
	if err := a.printReply(cmd, reply); err != nil {
		return err
	}
	if reply.IsError {
		return exitRefused
	}
	return nil
}

func (a *app) printReply(cmd *cobra.Command, reply toolcall.Reply) error {
	if a.format == formatJSON {
		_, err := fmt.Fprintln(cmd.OutOrStdout(), safetext.VisibleJSON(string(reply.JSON)))
		return err
	}
	return a.print(cmd, nil, reply.Lines()...)
}
