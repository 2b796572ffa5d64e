package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"vet.invalid/vet/cmd/internal/listener"
	"vet.invalid/vet/gateway"
	"vet.invalid/vet/registry"
)

// runFlags holds the flags of vet run.
type runFlags struct {
	gatewayFlags

	// For serving over HTTP.
	listen    string
	tokenFile string
	tls       listener.TLS
}

func (a *app) runCommand() *cobra.Command {
	var given runFlags
	cmd := &cobra.Command{
		Use:   "run NAME",
		Short: "Serve an approved server to an MCP client, and hold it to its approval",
		Long: "Serve an approved server to an MCP client, and hold it to its approval.\n" +
			"A bare NAME is the one signed last. " + nameHelp,
		Example: `  vet run notes
  vet run filesystem --folder ~/project --folder ~/reference:ro
  vet run tracker --credential TRACKER_TOKEN='command:pass show tracker'
  vet run tracker --set TRACKER_URL=https://team.tracker.example.com
  vet run notes tracker --listen :8443 --tokens users.txt --tls-cert cert.pem --tls-key key.pem`,
		Args: atLeastOne,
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
	flags.StringVar(&f.listen, "listen", "",
		"serve one or more names over streamable HTTP at this `address`, as /mcp/NAME")
	flags.StringVar(&f.tokenFile, "tokens", "",
		"with --listen, a `file` with a user and a bearer token on each line (default: one token is made and printed)")
	flags.StringVar(&f.tls.CertFile, "tls-cert", "", "with --listen, the certificate `file`")
	flags.StringVar(&f.tls.KeyFile, "tls-key", "", "with --listen, the private key `file`")
	flags.BoolVar(&f.tls.BehindProxy, "behind-tls-proxy", false, "with --listen, allow plain HTTP beyond loopback")
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
}

func (a *app) runGateway(cmd *cobra.Command, r *registry.Registry, names []string, given runFlags) error {
	if given.listen == "" && !areOneServer(names) {
		return usageError(cmd, names)
	}
	g, err := a.newGateway(cmd, r, given.gatewayFlags)
	if err != nil {
		return err
	}
	// Otherwise a client that hangs up would kill vet, and cut the audit log short.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	if given.listen == "" {
		err = g.ServeStdio(cmd.Context(), names[0], cmd.InOrStdin(), cmd.OutOrStdout())
	} else {
		err = serveOverHTTP(cmd, g, names, given)
	}
	closeErr := g.Close()
	if err != nil {
		return err
	}
	return closeErr
}

// areOneServer reports whether all references have the name of the first.
// A client that installs from the catalogue may add the package's name and version after its pinned digest.
func areOneServer(references []string) bool {
	name := nameOf(references[0])
	for _, reference := range references {
		if reference != name && !strings.HasPrefix(reference, name+"@") {
			return false
		}
	}
	return true
}

// nameOf returns a reference without its version or digest. An @ at the start belongs to a scoped name.
func nameOf(reference string) string {
	if at := strings.LastIndexByte(reference, '@'); at > 0 {
		return reference[:at]
	}
	return reference
}

// serveOverHTTP serves each name until the command is interrupted, and then waits for the sandboxes to be gone.
func serveOverHTTP(cmd *cobra.Command, g *gateway.Gateway, names []string, given runFlags) error {
	tokens, err := bearerTokens(cmd, given.tokenFile)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(cmd.Context())
	defer stop()
	handler, err := g.NewListener(ctx, names, tokens)
	if err != nil {
		return err
	}
	socket, err := listener.Open(given.listen, given.tls, "add --tls-cert and --tls-key, or --behind-tls-proxy")
	if err != nil {
		return err
	}
	for _, name := range names {
		fmt.Fprintf(cmd.ErrOrStderr(), "vet: serving %s/mcp/%s\n", socket.URL, name)
	}
	err = socket.Serve(ctx, handler, cmd.ErrOrStderr())
	stop()
	handler.Wait()
	return err
}

// bearerTokens returns the user of each token in a file. With no file, it makes one token and prints it.
func bearerTokens(cmd *cobra.Command, file string) (map[string]string, error) {
	if file != "" {
		return listener.ReadTokens(file)
	}
	token := rand.Text()
	fmt.Fprintln(cmd.ErrOrStderr(), "vet: clients must send the header Authorization: Bearer", token)
	return map[string]string{token: actor()}, nil
}
