package main

import (
	"encoding/pem"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"vet.invalid/vet/internal/files/textfile"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/service"
)

func (a *app) keyCommand() *cobra.Command {
	var to, reason string
	list := &cobra.Command{
		Use: "list", Short: "Print the public keys, oldest first", Args: exactly(0),
		RunE: a.withDesk(func(cmd *cobra.Command, d service.Desk, _ []string) error {
			keys, err := d.Keys(cmd.Context())
			if err != nil {
				return err
			}
			var lines []string
			for i, key := range keys {
				if key.Distrusted {
					lines = append(lines, key.ID+"  distrusted")
					continue
				}
				lines = append(lines, key.ID+map[bool]string{true: "  signs now", false: "  its approvals stand"}[i == len(keys)-1])
				lines = append(lines, strings.Split(strings.TrimSpace(key.Public), "\n")...)
			}
			return a.print(cmd, service.Keys{Keys: keys}, lines...)
		}),
	}
	rotate := &cobra.Command{
		Use: "rotate", Short: "Sign with another key from now on; what was approved stands", Args: exactly(0),
		RunE: a.withOwnRegistry(func(cmd *cobra.Command, r *registry.Registry, _ []string) error {
			key, err := r.RotateKey(cmd.Context(), to)
			if err != nil {
				return err
			}
			return a.print(cmd, key, "ROTATED  "+key.ID+" signs now", "Gateways must trust it too: add "+r.PublicKeyPath()+" to their keys.")
		}),
	}
	rotate.Flags().StringVar(&to, "to", "", "a private key's `file`, or a KMS reference such as awskms://… (default: a new key, under $VET_KEY_PASSPHRASE if that is set)")
	distrust := &cobra.Command{
		Use: "distrust ID --reason TEXT", Short: "Revoke all that an earlier key signed, as after its theft", Args: exactly(1),
		RunE: a.withOwnRegistry(func(cmd *cobra.Command, r *registry.Registry, args []string) error {
			revoked, err := r.DistrustKey(cmd.Context(), args[0], reason)
			if err != nil {
				return err
			}
			lines := []string{"DISTRUSTED  " + args[0] + "; take it out of the gateways' keys. Revoked: " + safetext.Count(len(revoked), "approval")}
			for _, e := range revoked {
				lines = append(lines, "  "+e.String())
			}
			return a.print(cmd, map[string]any{"id": args[0], "revoked": len(revoked)}, lines...)
		}),
	}
	requireReason(distrust, &reason)
	cmd := &cobra.Command{Use: "key list|rotate|distrust", Short: "Keep the signing key", RunE: showUsage}
	cmd.AddCommand(list, rotate, distrust)
	return cmd
}

func trustedOf(keys []registry.Key) (trusted []string) {
	for _, key := range keys {
		if !key.Distrusted {
			trusted = append(trusted, key.Public)
		}
	}
	return trusted
}

func (a *app) addKeyFlag(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&a.keyFiles, "key", nil, "a `file` of public keys that are trusted to sign for the registry, beside the machine's")
}

// trustedKeys never come from the registry itself, since they are what it is checked by.
func (a *app) trustedKeys() (keys []string, err error) {
	texts := slices.Clone(a.machine.Keys)
	for _, file := range a.keyFiles {
		text, err := textfile.Read(file)
		if err != nil {
			return nil, fmt.Errorf("--key: %w", err)
		}
		texts = append(texts, string(text))
	}
	for block, rest := pem.Decode([]byte(strings.Join(texts, "\n"))); block != nil; block, rest = pem.Decode(rest) {
		keys = append(keys, string(pem.EncodeToMemory(block)))
	}
	if len(keys) == 0 {
		return nil, errors.New("no public key is trusted to sign for the registry\n  next: have its admin send what vet key list prints, and name that file with --key, or under keys in " + a.machine.Path)
	}
	return keys, nil
}
