package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"vet.invalid/vet/gateway"
	"vet.invalid/vet/internal/config/clientconfig"
	"vet.invalid/vet/internal/files/atomicfile"
	"vet.invalid/vet/internal/files/textfile"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/service"
)

// approvals is a registry that servers are run from.
type approvals interface {
	gateway.Approvals
	Approved(context.Context) ([]registry.Entry, error)
}

// approvals returns the registry that was named or that this machine is set up with, or else the embedded one.
func (a *app) approvals(embedded *registry.Registry) (approvals, error) {
	named := cmp.Or(a.otherRegistry, a.machine.Registry)
	if named == "" {
		return embedded, nil
	}
	keys, keysErr := a.trustedKeys()
	remote, err := a.service()
	if err = cmp.Or(err, keysErr); err != nil {
		return nil, err
	} else if remote != nil {
		return remote.Mirror(string(a.home), keys, a.machine.OfflineFor.Duration())
	}
	return registry.OpenMirror(string(a.home), named, keys, a.machine.OfflineFor.Duration())
}

func (a *app) publishCommand() *cobra.Command {
	return &cobra.Command{
		Use: "publish [HOST/PATH]", Short: "Copy the approvals to an OCI registry, for other machines to run", Args: cobra.MaximumNArgs(1),
		Long: `Copy the approved images, their signatures and a signed list of them to an OCI registry, with Docker's credentials.
With publish set in the policy, this is also done after every decision and every re-scan.`,
		RunE: a.withOwnRegistry(func(cmd *cobra.Command, r *registry.Registry, args []string) error {
			rules, err := a.policy()
			if err != nil {
				return err
			}
			repository := cmp.Or(append(args, rules.Publish)...)
			if repository == "" {
				return showUsage(cmd, args)
			}
			approved, err := publish(cmd.Context(), r, repository)
			if err != nil {
				return err
			}
			return a.print(cmd, map[string]any{"repository": repository, "approved": approved}, "PUBLISHED  "+safetext.Count(approved, "approval")+" to "+repository)
		}),
	}
}

func publish(ctx context.Context, r *registry.Registry, repository string) (int, error) {
	approved, err := r.Publish(ctx, repository)
	if err != nil {
		return 0, fmt.Errorf("publish to %s: %w\n  next: other machines do not know of the latest decisions until vet publish succeeds", repository, err)
	}
	return approved, nil
}

func (a *app) publishIfAsked(cmd *cobra.Command, r *registry.Registry) error {
	rules, err := a.policy()
	if err == nil && rules.Publish != "" {
		_, err = publish(context.WithoutCancel(cmd.Context()), r, rules.Publish)
	}
	return err
}

func (a *app) configCommand() *cobra.Command {
	var write, managed bool
	var file string
	cmd := &cobra.Command{
		Use: "config CLIENT [NAME...] [-- RUN_FLAGS...]", Short: "Print or merge a client's configuration for approved servers", Args: atLeastOne,
		Long: "Print or merge a client's configuration for approved servers, by default all of them.\nCLIENT is " + strings.Join(clientconfig.Names(), ", ") + ".",
		RunE: a.withRegistry(func(cmd *cobra.Command, r *registry.Registry, args []string) error {
			var runFlags []string
			if dash := cmd.ArgsLenAtDash(); dash > 0 {
				args, runFlags = args[:dash], args[dash:]
			}
			client, err := clientconfig.Named(args[0])
			if err != nil {
				return err
			}
			entries, err := a.clientEntries(cmd.Context(), r, args[1:], runFlags)
			if err != nil {
				return err
			}
			if service.IsURL(cmp.Or(a.otherRegistry, a.machine.Registry)) && a.machine.TokenFile == "" {
				fmt.Fprintln(cmd.ErrOrStderr(), "vet: a client may not pass VET_TOKEN on; name a file that holds it as token_file in", a.machine.Path)
			}
			merge, usual := client.Merge, client.File
			if managed {
				merge, usual = clientconfig.AllowList, map[string]string{"claude-code": "/etc/claude-code/managed-settings.json"}[args[0]]
			}
			if !write && file == "" {
				text, err := merge(nil, entries)
				if err == nil {
					_, err = cmd.OutOrStdout().Write(text)
				}
				return err
			} else if file = cmp.Or(file, usual); file == "" {
				return errors.New("name the managed settings file with --file")
			}
			if file, err = mergeInto(file, func(existing []byte) ([]byte, error) { return merge(existing, entries) }); err != nil {
				return fmt.Errorf("%s is left as it was: %w", file, err)
			}
			return a.print(cmd, map[string]any{"file": file, "servers": len(entries)}, "WROTE  "+safetext.Count(len(entries), "server")+" to "+file)
		}),
	}
	cmd.Flags().BoolVar(&write, "write", false, "merge into the client's own file, keeping its comments")
	cmd.Flags().StringVar(&file, "file", "", "merge into this `file`")
	cmd.Flags().BoolVar(&managed, "managed", false, "give the managed allow-list, under which the client starts no other server")
	a.addKeyFlag(cmd)
	return cmd
}

func (a *app) clientEntries(ctx context.Context, r *registry.Registry, names, runFlags []string) (entries []clientconfig.Entry, err error) {
	source, err := a.approvals(r)
	if err != nil {
		return nil, err
	}
	approved, listErr := source.Approved(ctx)
	self, err := os.Executable() // clients that a desktop starts have a short PATH
	if err = cmp.Or(listErr, err); err != nil {
		return nil, err
	}
	// The client is to run them from where they were looked up.
	if a.otherRegistry != "" {
		runFlags = append(runFlags, "--registry", a.otherRegistry)
	}
	for _, file := range a.keyFiles {
		file, _ = filepath.Abs(file)
		runFlags = append(runFlags, "--key", file)
	}
	var known []string
	for _, e := range approved {
		known = append(known, e.Name)
	}
	if len(names) == 0 {
		names = slices.Compact(slices.Sorted(slices.Values(known)))
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, registry.NewRefusal(fmt.Sprintf("%q is not approved\n  next: vet list", name))
		}
		entries = append(entries, clientconfig.Entry{Name: name, Command: append([]string{self, "run", name}, runFlags...)})
	}
	return entries, nil
}

// mergeInto rewrites a file whole or not at all, through any link and with its mode kept. It returns its path.
func mergeInto(file string, merge func([]byte) ([]byte, error)) (string, error) {
	if home, _ := os.UserHomeDir(); strings.HasPrefix(file, "~/") {
		file = home + file[1:]
	}
	resolved, _ := filepath.EvalSymlinks(file)
	file = cmp.Or(resolved, file)
	existing, err := textfile.Read(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return file, err
	}
	merged, err := merge(existing)
	if err = cmp.Or(err, os.MkdirAll(filepath.Dir(file), 0o755)); err != nil {
		return file, err
	}
	return file, atomicfile.Replace(file, bytes.NewReader(merged))
}
