package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log"
	"net/http"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"vet.invalid/vet/gateway"
	"vet.invalid/vet/internal/files/textfile"
	"vet.invalid/vet/registry"
)

// listening is how vet run is to serve over HTTP.
type listening struct {
	address, tokenFile, certFile, keyFile string
	behindProxy                           bool
}

func (a *app) runCommand() *cobra.Command {
	var config gateway.Config
	var credentials []string
	var l listening
	cmd := &cobra.Command{
		Use: "run NAME", Short: "Serve an approved server to an MCP client, and hold it to its approval",
		Long: "Serve an approved server to an MCP client, and hold it to its approval.\nA bare NAME is the one signed last. " + nameHelp,
		Example: `  vet run notes
  vet run filesystem --folder ~/project --folder ~/reference:ro
  vet run tracker --credential TRACKER_TOKEN='command:pass show tracker'
  vet run notes tracker --listen :8443 --tokens users.txt --tls-cert cert.pem --tls-key key.pem`,
		Args: atLeastOne,
		RunE: a.withRegistry(func(cmd *cobra.Command, r *registry.Registry, names []string) error {
			// A client that installs from the catalogue may add the package's name and version after its pinned digest.
			isAnother := func(name string) bool {
				return name != nameOf(names[0]) && !strings.HasPrefix(name, nameOf(names[0])+"@")
			}
			if l.address == "" && slices.ContainsFunc(names, isAnother) {
				return showUsage(cmd, names)
			}
			g, err := a.newGateway(cmd, r, config, credentials)
			if err != nil {
				return err
			}
			signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // or a client that hangs up would cut the audit log short
			if l.address != "" {
				err = l.serve(cmd, g, names)
			} else {
				err = g.ServeStdio(cmd.Context(), names[0], cmd.InOrStdin(), cmd.OutOrStdout())
			}
			return cmp.Or(err, g.Close())
		}),
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&config.Folders, "folder", nil, "a `folder` that the server may use; add :ro for read-only. The first is also its /workspace")
	flags.StringArrayVar(&credentials, "credential", nil, "where a credential comes from, as `NAME=SOURCE`: env:VARIABLE, file:PATH or command:LINE (default: the variable NAME)")
	flags.StringVar(&config.SandboxKind, "sandbox", "", "the `kind` of sandbox: auto, native, docker, gvisor or wasm (default: the policy's, or auto)")
	flags.BoolVar(&config.PerCall, "per-call", false, "give each tool call a sandbox of its own")
	flags.StringVar(&l.address, "listen", "", "serve one or more names over streamable HTTP at this `address`, as /mcp/NAME")
	flags.StringVar(&l.tokenFile, "tokens", "", "with --listen, a `file` with a user and a bearer token on each line (default: one token is made and printed)")
	flags.StringVar(&l.certFile, "tls-cert", "", "with --listen, the certificate `file`")
	flags.StringVar(&l.keyFile, "tls-key", "", "with --listen, the private key `file`")
	flags.BoolVar(&l.behindProxy, "behind-tls-proxy", false, "with --listen, allow plain HTTP beyond loopback")
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	a.addKeyFlag(cmd)
	return cmd
}

// nameOf leaves out the version or digest. A scoped name starts with @.
func nameOf(reference string) string {
	if at := strings.LastIndexByte(reference, '@'); at > 0 {
		return reference[:at]
	}
	return reference
}

func (a *app) newGateway(cmd *cobra.Command, r *registry.Registry, config gateway.Config, credentials []string) (g *gateway.Gateway, err error) {
	config.Work = a.home.Work()
	config.Local, config.Home, config.Cache, config.Messages, config.Credentials = r, string(a.home), a.home.Cache(), cmd.ErrOrStderr(), map[string]string{}
	for i, credential := range credentials {
		name, source, _ := strings.Cut(credential, "=")
		if kind, _, _ := strings.Cut(source, ":"); kind != "env" && kind != "file" && kind != "command" {
			// It is not quoted, since it may be the credential itself.
			return nil, fmt.Errorf("--credential number %d must be NAME=env:VARIABLE, NAME=file:PATH or NAME=command:LINE", i+1)
		}
		config.Credentials[name] = source
	}
	if config.Policy, err = a.policy(); err != nil {
		return nil, err
	}
	if config.Outside, err = a.machine.Outside(); err != nil {
		return nil, err
	}
	if config.Approvals, err = a.approvals(r); err != nil {
		return nil, err
	}
	if remote, _ := a.service(); remote != nil { // approvals has said if it is unsound
		config.Upload = func(ctx context.Context) error { return remote.Upload(ctx, r) }
	}
	return gateway.New(config)
}

func (l listening) serve(cmd *cobra.Command, g *gateway.Gateway, names []string) error {
	tokens, err := l.tokens(cmd)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(cmd.Context())
	defer stop()
	handler, err := g.NewListener(ctx, names, tokens)
	if err != nil {
		return err
	}
	socket, scheme, err := listen(l.address, l.certFile, l.keyFile, l.behindProxy, "add --tls-cert and --tls-key, or --behind-tls-proxy")
	if err != nil {
		return err
	}
	for _, name := range names {
		fmt.Fprintf(cmd.ErrOrStderr(), "vet: serving %s://%s/mcp/%s\n", scheme, socket.Addr(), name)
	}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 5 * time.Minute, ErrorLog: log.New(cmd.ErrOrStderr(), "vet: ", 0)}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	err = server.Serve(socket)
	stop()
	if handler.Wait(); errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return err
}

func (l listening) tokens(cmd *cobra.Command) (map[string]string, error) {
	const shortest = 16
	if l.tokenFile == "" {
		token := rand.Text()
		fmt.Fprintln(cmd.ErrOrStderr(), "vet: clients must send the header Authorization: Bearer", token)
		return map[string]string{token: actor()}, nil
	}
	text, err := textfile.Read(l.tokenFile)
	if err != nil {
		return nil, err
	}
	tokens := map[string]string{}
	for i, line := range strings.Split(string(text), "\n") {
		if fields := strings.Fields(line); len(fields) == 2 && len(fields[1]) >= shortest && fields[0][0] != '#' {
			tokens[fields[1]] = fields[0]
		} else if len(fields) > 0 && fields[0][0] != '#' {
			return nil, fmt.Errorf("%s: line %d must be a user, a space and a token of at least %d characters", l.tokenFile, i+1, shortest)
		}
	}
	if len(tokens) == 0 {
		return nil, fmt.Errorf("%s holds no token, so no one could connect", l.tokenFile)
	}
	return tokens, nil
}
