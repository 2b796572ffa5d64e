package main

import (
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
		Use:   "backup FILE",
		Short: "Copy the embedded registry, with its signing key, into one archive; it may be in use",
		Args:  exactly(1),
		RunE:  a.withOwnRegistry(a.backUp),
	}
}

func (a *app) backUp(cmd *cobra.Command, r *registry.Registry, args []string) error {
	file := args[0]
	archive, writer := io.Pipe()
	defer archive.Close()
	go func() { writer.CloseWithError(r.Backup(cmd.Context(), writer)) }()
	if err := atomicfile.Write(file, filepath.Dir(file), archive); err != nil {
		return err
	}
	return a.print(cmd, object{"file": file}, "SAVED  "+file+"; it holds the signing key, so keep it as safe as that")
}

func (a *app) restoreCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "restore FILE",
		Short: "Make a new state folder of a backup",
		Args:  exactly(1),
		RunE:  a.restore,
	}
}

func (a *app) restore(cmd *cobra.Command, args []string) error {
	archive, err := os.Open(args[0])
	if err != nil {
		return err
	}
	defer archive.Close()
	if err := registry.Restore(archive, string(a.home)); err != nil {
		return err
	}
	return a.withRegistry(a.verifyRestored)(cmd, args)
}

func (a *app) verifyRestored(cmd *cobra.Command, r *registry.Registry, _ []string) error {
	length, err := r.VerifyLog(cmd.Context())
	if err != nil {
		return err
	}
	line := "RESTORED  " + safetext.Count(int(length), "audit record") +
		". What was revoked since the backup must be revoked again."
	return a.print(cmd, object{"records": length}, line)
}
