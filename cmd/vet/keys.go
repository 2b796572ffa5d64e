package main

import (
	"strings"

	"github.com/spf13/cobra"

	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/service"
)

func (a *app) keyCommand() *cobra.Command {
	return commandGroup("key list|rotate|distrust", "Keep the signing key",
		a.keyListCommand(), a.keyRotateCommand(), a.keyDistrustCommand())
}

func (a *app) keyListCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "Print the public keys, oldest first",
		Args:  exactly(0),
		RunE: a.withOperations(func(cmd *cobra.Command, ops service.Operations, _ []string) error {
			keys, err := ops.Keys(cmd.Context())
			if err != nil {
				return err
			}
			return a.print(cmd, object{"keys": keys}, keyLines(keys)...)
		}),
	}
}

// keyLines lists keys, of which the last is the one that signs.
// The list is made to be given to --key, so it holds no PEM of a key that is distrusted.
func keyLines(keys []registry.Key) []string {
	var lines []string
	for i, key := range keys {
		if key.Distrusted {
			lines = append(lines, key.ID+"  distrusted")
			continue
		}
		state := "  its approvals stand"
		if i == len(keys)-1 {
			state = "  signs now"
		}
		lines = append(lines, key.ID+state)
		lines = append(lines, strings.Split(strings.TrimSpace(key.Public), "\n")...)
	}
	return lines
}

func (a *app) keyRotateCommand() *cobra.Command {
	var to string
	cmd := &cobra.Command{
		Use:   "rotate",
		Short: "Sign with another key from now on; what was approved stands",
		Args:  exactly(0),
		RunE: a.withOwnRegistry(func(cmd *cobra.Command, r *registry.Registry, _ []string) error {
			key, err := r.RotateKey(cmd.Context(), to)
			if err != nil {
				return err
			}
			return a.print(cmd, key,
				"ROTATED  "+key.ID+" signs now",
				"Gateways must trust it too: add "+r.PublicKeyPath()+" to their keys.")
		}),
	}
	cmd.Flags().StringVar(&to, "to", "",
		"a private key's `file`, or a KMS reference such as awskms://… "+
			"(default: a new key, under $VET_KEY_PASSPHRASE if that is set)")
	return cmd
}

func (a *app) keyDistrustCommand() *cobra.Command {
	var reason string
	cmd := &cobra.Command{
		Use:   "distrust ID --reason TEXT",
		Short: "Revoke all that an earlier key signed, as after its theft",
		Args:  exactly(1),
		RunE: a.withOwnRegistry(func(cmd *cobra.Command, r *registry.Registry, args []string) error {
			id := args[0]
			revoked, err := r.DistrustKey(cmd.Context(), id, reason)
			if err != nil {
				return err
			}
			count := safetext.Count(len(revoked), "approval")
			lines := []string{"DISTRUSTED  " + id + "; take it out of the gateways' keys. Revoked: " + count}
			for _, entry := range revoked {
				lines = append(lines, "  "+entry.String())
			}
			return a.print(cmd, object{"id": id, "revoked": len(revoked)}, lines...)
		}),
	}
	requireReason(cmd, &reason)
	return cmd
}
