package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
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
		Args: atLeastOne,
		RunE: a.withRegistry(func(cmd *cobra.Command, r *registry.Registry, args []string) error {
			return a.configureClient(cmd, r, args, given)
		}),
	}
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
	clientName := args[0]
	client, err := clientconfig.Named(clientName)
	if err != nil {
		return err
	}
	entries, err := a.clientEntries(cmd.Context(), r, args[1:], runFlags)
	if err != nil {
		return err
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

// clientEntries returns how a client is to start the named servers, or all that are approved.
func (a *app) clientEntries(
	ctx context.Context, r *registry.Registry, names, runFlags []string,
) ([]clientconfig.Entry, error) {
	source, err := a.openApprovals(r)
	if err != nil {
		return nil, err
	}
	approved, err := source.Approved(ctx)
	if err != nil {
		return nil, err
	}
	// vet is named by its full path, because clients that a desktop starts have a short PATH.
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	return rollout.Entries(approved, names, program, slices.Concat(runFlags, a.sameRegistryFlags()))
}

// sameRegistryFlags returns the flags that make vet run take its servers from where this command looked them up.
func (a *app) sameRegistryFlags() []string {
	var flags []string
	if a.registryFlag != "" {
		flags = append(flags, "--registry", a.registryFlag)
	}
	for _, file := range a.keyFiles {
		absolute, _ := filepath.Abs(file)
		flags = append(flags, "--key", absolute)
	}
	return flags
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
