package main

import (
	"encoding/json"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"vet.invalid/vet/internal/files/textfile"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/service"
)

func (a *app) auditCommand() *cobra.Command {
	return commandGroup("audit verify|log|export|checkpoint|recover", "Check or read the audit log",
		a.auditVerifyCommand(),
		a.filterCommand("log", "Print the records; as JSON, one on each line", a.printLog),
		a.filterCommand("export", "Print signed records, which vet audit verify FILE checks offline", exportLog),
		a.auditCheckpointCommand(),
		a.auditRecoverCommand())
}

// filterAction is the work of a command on some of the audit log's records.
type filterAction = func(*cobra.Command, service.Operations, registry.Filter) error

// filterCommand returns a command whose flags select records of the audit log.
func (a *app) filterCommand(use, short string, work filterAction) *cobra.Command {
	var server, user, since, until string
	cmd := &cobra.Command{
		Use:   use,
		Short: short,
		Args:  exactly(0),
		RunE: a.withOperations(func(cmd *cobra.Command, ops service.Operations, _ []string) error {
			filter, err := service.ParseFilter(server, user, since, until)
			if err != nil {
				return err
			}
			return work(cmd, ops, filter)
		}),
	}
	cmd.Flags().StringVar(&server, "server", "", "only the records of a `NAME`, NAME@sha256:PREFIX or sha256:PREFIX")
	cmd.Flags().StringVar(&user, "user", "", "only those by a `user`")
	cmd.Flags().StringVar(&since, "since", "", "only those from a `date` or time on")
	cmd.Flags().StringVar(&until, "until", "", "only those up to the end of a `date`, or before a time")
	return cmd
}

func exportLog(cmd *cobra.Command, ops service.Operations, filter registry.Filter) error {
	return ops.ExportLog(cmd.Context(), filter, cmd.OutOrStdout())
}

func (a *app) printLog(cmd *cobra.Command, ops service.Operations, filter registry.Filter) error {
	return ops.ReadLog(cmd.Context(), filter, func(record registry.Record) error {
		if a.format == formatJSON {
			// It is printed as it was signed, so that it still has its hash.
			_, err := fmt.Fprintf(cmd.OutOrStdout(), "%s\n", record.Signed.Record)
			return err
		}
		return a.print(cmd, nil, recordLine(record))
	})
}

func recordLine(record registry.Record) string {
	detail, _ := json.Marshal(record.Detail) // it was decoded from JSON
	return fmt.Sprintf("%5d  %s  %-13s  %s  %s  %s",
		record.Seq, record.When().Format(time.RFC3339), record.Kind, record.By, record.Subject, detail)
}

func (a *app) auditCheckpointCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "checkpoint",
		Short: "Print a signed note of the last record, to keep on another machine",
		Args:  exactly(0),
		RunE: a.withOperations(func(cmd *cobra.Command, ops service.Operations, _ []string) error {
			checkpoint, err := ops.Checkpoint(cmd.Context())
			if err != nil {
				return err
			}
			_, err = cmd.OutOrStdout().Write(checkpoint)
			return err
		}),
	}
}

func (a *app) auditRecoverCommand() *cobra.Command {
	var reason string
	cmd := &cobra.Command{
		Use:   "recover --reason TEXT",
		Short: "Accept a database that is older than its checkpoint, and record what was lost",
		Args:  exactly(0),
		RunE: a.withOwnRegistry(func(cmd *cobra.Command, r *registry.Registry, _ []string) error {
			if err := r.RecoverLog(cmd.Context(), reason); err != nil {
				return err
			}
			return a.print(cmd, object{"recovered": true},
				"RECOVERED  whatever was decided after this copy was made is lost",
				"  next: vet list, and revoke again what was revoked since")
		}),
	}
	requireReason(cmd, &reason)
	return cmd
}

func (a *app) auditVerifyCommand() *cobra.Command {
	var checkpointFiles []string
	verifyWholeLog := a.withOperations(func(cmd *cobra.Command, ops service.Operations, _ []string) error {
		checkpoints, err := readCheckpoints(checkpointFiles)
		if err != nil {
			return err
		}
		length, err := ops.VerifyLog(cmd.Context(), checkpoints)
		return a.printLogVerification(cmd, length, err)
	})
	cmd := &cobra.Command{
		Use:   "verify [EXPORT]",
		Short: "Check that no record was edited, removed, moved or cut off the end",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return verifyWholeLog(cmd, args)
			}
			length, err := a.verifyExport(args[0])
			return a.printLogVerification(cmd, length, err)
		},
	}
	cmd.Flags().StringArrayVar(&checkpointFiles, "checkpoint", nil,
		"a `file` saved from vet audit checkpoint, whose record must still be there")
	a.addKeyFlag(cmd)
	return cmd
}

func readCheckpoints(files []string) ([][]byte, error) {
	var checkpoints [][]byte
	for _, file := range files {
		var checkpoint json.RawMessage
		if err := textfile.ReadJSON(file, &checkpoint); err != nil {
			return nil, fmt.Errorf("read the checkpoint %s: %w", file, err)
		}
		checkpoints = append(checkpoints, checkpoint)
	}
	return checkpoints, nil
}

// verifyExport checks a file that vet audit export wrote, with no registry. It returns the number of its records.
func (a *app) verifyExport(path string) (int64, error) {
	keys, err := a.config.TrustedKeys(a.keyFiles)
	if err != nil {
		return 0, err
	}
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	return registry.ReadExport(file, keys, func(registry.Record) error { return nil })
}

// printLogVerification shows how the verification of a log or an export ended.
func (a *app) printLogVerification(cmd *cobra.Command, length int64, err error) error {
	if isRefusal(err) {
		return a.printNotVerified(cmd, object{}, err)
	}
	if err != nil {
		return err
	}
	line := "VERIFIED  " + safetext.Count(int(length), "audit record")
	return a.print(cmd, object{"verified": true, "records": length}, line)
}
