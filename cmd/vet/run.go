package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"vet.invalid/vet/cmd/internal/rollout"
	"vet.invalid/vet/gateway"
	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/registry"
)

// runFlags holds the flags of vet run.
type runFlags struct {
	gatewayFlags
	listenFlags
	all bool
}

func (a *app) runCommand() *cobra.Command {
	var given runFlags
	cmd := &cobra.Command{
		Use:   "run NAME...",
		Short: "Serve an approved server to an MCP client, and hold it to its approval",
		Long: "Serve an approved server to an MCP client, and hold it to its approval.\n" +
			"Several, or --all, are served as one, with each tool named SERVER__TOOL.\n" +
			"A bare NAME is the one signed last. " + nameHelp,
		Example: `  vet run notes
  vet run filesystem --folder ~/project --folder ~/reference:ro
  vet run tracker --credential TRACKER_TOKEN='command:pass show tracker'
  vet run tracker --set TRACKER_URL=https://team.tracker.example.com
  vet run files web mail --folder ~/project
  vet run notes tracker --listen :8443 --tokens users.txt --tls-cert cert.pem --tls-key key.pem
  vet run --all --listen :8080 --behind-tls-proxy --url https://mcp.example.com --issuer https://login.example.com`,
		Args: func(cmd *cobra.Command, names []string) error {
			if given.all == (len(names) > 0) {
				return usageError(cmd, names)
			}
			return nil
		},
		RunE: a.withRegistry(func(cmd *cobra.Command, r *registry.Registry, names []string) error {
			return a.runGateway(cmd, r, names, given)
		}),
	}
	given.addTo(cmd)
	a.addKeyFlag(cmd)
	return cmd
}

func (f *runFlags) addTo(cmd *cobra.Command) {
	f.gatewayFlags.addTo(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&f.all, "all", false, "serve every approved server, as one")
	flags.IntVar(&f.searchAbove, "search-above", gateway.DefaultSearchAbove,
		"for several as one, list a tool to search them in place of more tools than this `number`")
	f.listenFlags.addTo(cmd)
}

func (a *app) runGateway(cmd *cobra.Command, r *registry.Registry, names []string, given runFlags) error {
	if given.searchAbove < 1 {
		return errors.New("--search-above must be at least 1")
	}
	if given.listen == "" && given.provider.Issuer != "" {
		return errors.New("--issuer is for a gateway that people reach over HTTP\n  next: add --listen ADDRESS")
	}
	given.isShared = given.listen != "" && (given.provider.Issuer != "" || given.tokenFile != "")
	g, err := a.newGateway(cmd, r, given.gatewayFlags)
	if err != nil {
		return err
	}
	// Otherwise a client that hangs up would kill vet, and cut the audit log short.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	err = a.serveClients(cmd, g, r, names, given)
	closeErr := g.Close()
	if err != nil {
		return err
	}
	return closeErr
}

func (a *app) serveClients(
	cmd *cobra.Command, g *gateway.Gateway, r *registry.Registry, names []string, given runFlags,
) error {
	served := gateway.ListenConfig{Names: names}
	if given.all {
		source, err := a.openApprovals(r)
		if err != nil {
			return err
		}
		served.All = func(ctx context.Context) ([]string, error) {
			approved, err := source.Approved(ctx)
			return rollout.Names(approved), err
		}
	}
	switch {
	case given.listen != "":
		return serveOverHTTP(cmd, g, served, given.listenFlags)
	case given.all:
		var err error
		if names, err = served.All(cmd.Context()); err != nil {
			return err
		}
	case areOneServer(names):
		return g.ServeStdio(cmd.Context(), names[0], cmd.InOrStdin(), cmd.OutOrStdout())
	}
	return g.ServeAsOne(cmd.Context(), names, cmd.InOrStdin(), cmd.OutOrStdout())
}

// areOneServer reports whether all references have the name of the first.
// A client that installs from the catalogue may add the package's name and version after its pinned digest.
func areOneServer(references []string) bool {
	name := launch.NameOf(references[0])
	for _, reference := range references {
		if reference != name && !strings.HasPrefix(reference, name+"@") {
			return false
		}
	}
	return true
}
