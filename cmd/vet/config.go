package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"vet.invalid/vet/cmd/internal/rollout"
	"vet.invalid/vet/internal/config/clientconfig"
	"vet.invalid/vet/internal/config/clientpaths"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/service"
)

// configFlags holds the flags of vet config.
type configFlags struct {
	userFlags
	write   bool
	file    string
	managed bool
	as      string
	asOne   bool
	gateway string
}

func (a *app) configCommand() *cobra.Command {
	var given configFlags
	cmd := &cobra.Command{
		Use:   "config CLIENT [NAME...] [-- RUN_FLAGS...]",
		Short: "Print or merge a client's configuration for approved servers",
		Long: "Print or merge a client's configuration for approved servers, by default all of them.\n" +
			"CLIENT is " + strings.Join(clientconfig.Names(), ", ") + ".",
		Example: `  vet config claude-code --write
  vet config claude-code --as-one --folder ~/project --write
  vet config cursor files --folder ~/project --write
  vet config vscode tracker --set TRACKER_URL=https://team.tracker.example.com --credential TRACKER_TOKEN=file:token`,
		Args: atLeastOne,
		RunE: a.withRegistry(func(cmd *cobra.Command, r *registry.Registry, args []string) error {
			return a.configureClient(cmd, r, args, given)
		}),
	}
	given.addTo(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&given.write, "write", false, "merge into the client's own file, keeping its comments")
	flags.StringVar(&given.file, "file", "", "merge into this `file`")
	flags.StringVar(&given.as, "as", "", "the `name` of the server's entry, which replaces any of that name")
	flags.BoolVar(&given.asOne, "as-one", false, "give one entry, which serves the servers as one and follows flows")
	flags.StringVar(&given.gateway, "gateway", "",
		"give one entry, which connects to the company's gateway at this `URL`")
	flags.BoolVar(&given.managed, "managed", false,
		"give the managed allow-list, under which the client starts no other server")
	for _, other := range []string{"as-one", "folder", "credential", "set"} {
		cmd.MarkFlagsMutuallyExclusive("gateway", other)
	}
	a.addKeyFlag(cmd)
	return cmd
}

func (a *app) configureClient(cmd *cobra.Command, r *registry.Registry, args []string, given configFlags) error {
	var runFlags []string
	if dash := cmd.ArgsLenAtDash(); dash > 0 {
		runFlags = args[dash:]
		args = args[:dash]
	}
	clientName := strings.ToLower(args[0])
	client, err := clientconfig.Named(clientName)
	if err != nil {
		return err
	}
	setup, err := a.clientSetup(given.userFlags, runFlags)
	if err != nil {
		return err
	}
	entries, err := a.clientEntries(cmd, r, client, setup, args[1:], given)
	if err != nil {
		return err
	}
	for i := range entries {
		entries[i].As = given.as
	}
	if given.managed {
		return a.giveAllowList(cmd, clientpaths.ManagedSettings(clientName), entries, given)
	}
	if !given.write && given.file == "" {
		return printClientConfig(cmd, client.Merge, entries)
	}
	isRevoked := func(clientconfig.Server) bool { return false }
	if given.gateway == "" {
		if isRevoked, err = a.revokedTest(cmd.Context(), r, setup); err != nil {
			return err
		}
	}
	return a.writeClientFile(cmd, client, cmp.Or(given.file, client.File), entries, isRevoked)
}

// clientEntries returns what is to be in a client's file, and warns of what its servers will lack.
func (a *app) clientEntries(
	cmd *cobra.Command, r *registry.Registry, client clientconfig.Client, setup rollout.Setup, names []string,
	given configFlags,
) ([]clientconfig.Entry, error) {
	switch {
	case given.gateway != "" && (len(names) > 0 || !service.IsURL(given.gateway)):
		return nil, errors.New("--gateway takes a URL, and stands in place of any NAME")
	case given.gateway != "":
		if os.Getenv(gatewayTokenVariable) != "" {
			setup.Passed = append(setup.Passed, gatewayTokenVariable)
		}
		return []clientconfig.Entry{setup.Connecting(given.gateway)}, nil
	case given.as != "" && len(names) != 1 && !given.asOne:
		return nil, errors.New("--as names one server, so give exactly one NAME")
	}
	approvals, err := a.approvalsOf(cmd.Context(), r, names)
	if err != nil {
		return nil, err
	}
	setup.References = names
	planned, err := setup.Entries(approvals)
	if err != nil {
		return nil, err
	}
	var entries []clientconfig.Entry
	for _, entry := range planned {
		entries = append(entries, entry.Entry)
		if !given.managed {
			warnOfNeeds(cmd.ErrOrStderr(), client, entry)
		}
	}
	if a.usesService() && a.config.TokenFile == "" {
		fmt.Fprintln(cmd.ErrOrStderr(),
			"vet: a client may not pass VET_TOKEN on; name a file that holds it as token_file in", a.config.Path)
	}
	if given.asOne {
		entries = []clientconfig.Entry{setup.AsOne(planned, names)}
	}
	return entries, nil
}

func (a *app) giveAllowList(cmd *cobra.Command, usual string, entries []clientconfig.Entry, given configFlags) error {
	if !given.write && given.file == "" {
		return printClientConfig(cmd, clientconfig.AllowList, entries)
	}
	file := cmp.Or(given.file, usual)
	if file == "" {
		return errors.New("name the managed settings file with --file")
	}
	written, err := rollout.MergeInto(file, clientconfig.AllowList, entries)
	if err != nil {
		return err
	}
	return a.printWritten(cmd, written, len(entries), nil)
}

// writeClientFile merges entries into a client's file, and takes out those of its own that are revoked.
func (a *app) writeClientFile(
	cmd *cobra.Command, client clientconfig.Client, file string, entries []clientconfig.Entry,
	isRevoked func(clientconfig.Server) bool,
) error {
	var removed []string
	merge := func(existing []byte, entries []clientconfig.Entry) (merged []byte, err error) {
		if merged, err = client.Merge(existing, entries); err != nil {
			return nil, err
		}
		if merged, removed, err = client.Remove(merged, isRevoked); err != nil {
			return nil, err
		}
		if len(existing) == 0 || bytes.Equal(merged, existing) {
			return merged, nil
		}
		kept, err := rollout.KeepCopy(string(a.home), file, existing)
		if err != nil {
			return nil, err
		}
		fmt.Fprintln(cmd.ErrOrStderr(), safetext.Line("vet: the file as it was is kept in "+kept))
		return merged, nil
	}
	written, err := rollout.MergeInto(file, merge, entries)
	if err != nil {
		return err
	}
	return a.printWritten(cmd, written, len(entries), removed)
}

func (a *app) printWritten(cmd *cobra.Command, file string, servers int, removed []string) error {
	lines := []string{"WROTE  " + safetext.Count(servers, "server") + " to " + file}
	for _, name := range removed {
		lines = append(lines, "REMOVED  "+name+", which is no longer approved")
	}
	return a.print(cmd, object{"file": file, "servers": servers, "removed": append([]string{}, removed...)}, lines...)
}

func printClientConfig(cmd *cobra.Command, merge rollout.Merger, entries []clientconfig.Entry) error {
	text, err := merge(nil, entries)
	if err != nil {
		return err
	}
	_, err = cmd.OutOrStdout().Write(text)
	return err
}
