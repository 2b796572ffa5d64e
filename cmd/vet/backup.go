package main

import (
	"cmp"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"vet.invalid/vet/internal/files/atomicfile"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/registry"
)

func (a *app) backupCommand() *cobra.Command {
	return &cobra.Command{
		Use: "backup FILE", Short: "Copy the embedded registry, with its signing key, into one archive; it may be in use", Args: exactly(1),
		RunE: a.withOwnRegistry(func(cmd *cobra.Command, r *registry.Registry, args []string) error {
			archive, writer := io.Pipe()
			defer archive.Close()
			go func() { writer.CloseWithError(r.Backup(cmd.Context(), writer)) }()
			if err := atomicfile.Write(args[0], filepath.Dir(args[0]), archive); err != nil {
				return err
			}
			return a.print(cmd, map[string]any{"file": args[0]}, "SAVED  "+args[0]+"; it holds the signing key, so keep it as safe as that")
		}),
	}
}

func (a *app) restoreCommand() *cobra.Command {
	check := a.withRegistry(func(cmd *cobra.Command, r *registry.Registry, _ []string) error {
		length, err := r.VerifyLog(cmd.Context())
		if err != nil {
			return err
		}
		return a.print(cmd, map[string]any{"records": length}, "RESTORED  "+safetext.Count(int(length), "audit record")+". What was revoked since the backup must be revoked again.")
	})
	return &cobra.Command{
		Use: "restore FILE", Short: "Make a new state folder of a backup", Args: exactly(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			archive, err := os.Open(args[0])
			if err != nil {
				return err
			}
			if err := cmp.Or(registry.Restore(archive, string(a.home)), archive.Close()); err != nil {
				return err
			}
			return check(cmd, args)
		},
	}
}
