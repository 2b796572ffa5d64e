package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"vet.invalid/vet/cmd/internal/rollout"
	"vet.invalid/vet/internal/config/clientconfig"
	"vet.invalid/vet/internal/config/clientpaths"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/registry"
)

// configFlags holds the flags of vet config.
type configFlags struct {
	userFlags
	write   bool
	file    string
	managed bool
}

func (a *app) configCommand() *cobra.Command {
	var given configFlags
	cmd := &cobra.Command{
		Use:   "config CLIENT [NAME...] [-- RUN_FLAGS...]",
		Short: "Print or merge a client's configuration for approved servers",
		Long: "Print or merge a client's configuration for approved servers, by default all of them.\n" +
			"CLIENT is " + strings.Join(clientconfig.Names(), ", ") + ".",
		Example: `  vet config claude-code --write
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
	flags.BoolVar(&given.managed, "managed", false,
		"give the managed allow-list, under which the client starts no other server")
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
	approvals, err := a.approvalsOf(cmd.Context(), r, args[1:])
	if err != nil {
		return err
	}
	setup, err := a.clientSetup(given.userFlags, runFlags)
	if err != nil {
		return err
	}
	planned, err := setup.Entries(approvals)
	if err != nil {
		return err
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

	merge := client.Merge
	defaultFile := client.File
	if given.managed {
		merge = clientconfig.AllowList
		defaultFile = clientpaths.ManagedSettings(clientName)
	}
	if !given.write && given.file == "" {
		return printClientConfig(cmd, merge, entries)
	}
	return a.writeClientConfig(cmd, cmp.Or(given.file, defaultFile), merge, entries)
}

func printClientConfig(cmd *cobra.Command, merge rollout.Merger, entries []clientconfig.Entry) error {
	text, err := merge(nil, entries)
	if err != nil {
		return err
	}
	_, err = cmd.OutOrStdout().Write(text)
	return err
}

func (a *app) writeClientConfig(
	cmd *cobra.Command, file string, merge rollout.Merger, entries []clientconfig.Entry,
) error {
	if file == "" {
		return errors.New("name the managed settings file with --file")
	}
	written, err := rollout.MergeInto(file, merge, entries)
	if err != nil {
		return err
	}
	line := "WROTE  " + safetext.Count(len(entries), "server") + " to " + written
	return a.print(cmd, object{"file": written, "servers": len(entries)}, line)
}
