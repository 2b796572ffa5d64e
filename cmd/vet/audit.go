package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"vet.invalid/vet/internal/files/textfile"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/service"
)

func (a *app) auditCommand() *cobra.Command {
	checkpoint := &cobra.Command{
		Use: "checkpoint", Short: "Print a signed note of the last record, to keep on another machine", Args: exactly(0),
		RunE: a.withDesk(func(cmd *cobra.Command, d service.Desk, _ []string) error {
			text, err := d.Checkpoint(cmd.Context())
			if err == nil {
				_, err = cmd.OutOrStdout().Write(text)
			}
			return err
		}),
	}
	export := a.filtering("export", "Print signed records, which vet audit verify FILE checks offline", func(cmd *cobra.Command, d service.Desk, f registry.Filter) error {
		return d.ExportLog(cmd.Context(), f, cmd.OutOrStdout())
	})
	cmd := &cobra.Command{Use: "audit verify|log|export|checkpoint", Short: "Check or read the audit log", RunE: showUsage}
	cmd.AddCommand(a.auditVerifyCommand(), a.filtering("log", "Print the records; as JSON, one on each line", a.printLog), export, checkpoint)
	return cmd
}

func (a *app) filtering(use, short string, work func(*cobra.Command, service.Desk, registry.Filter) error) *cobra.Command {
	var server, user, since, until string
	cmd := &cobra.Command{Use: use, Short: short, Args: exactly(0), RunE: a.withDesk(func(cmd *cobra.Command, d service.Desk, _ []string) error {
		filter, err := service.ParseFilter(server, user, since, until)
		if err != nil {
			return err
		}
		return work(cmd, d, filter)
	})}
	cmd.Flags().StringVar(&server, "server", "", "only the records of a `NAME`, NAME@sha256:PREFIX or sha256:PREFIX")
	cmd.Flags().StringVar(&user, "user", "", "only those by a `user`")
	cmd.Flags().StringVar(&since, "since", "", "only those from a `date` or time on")
	cmd.Flags().StringVar(&until, "until", "", "only those up to the end of a `date`, or before a time")
	return cmd
}

func (a *app) printLog(cmd *cobra.Command, d service.Desk, filter registry.Filter) error {
	show := func(record registry.Record) error {
		if a.format == formatJSON {
			_, err := fmt.Fprintf(cmd.OutOrStdout(), "%s\n", record.Signed.Record) // as it was signed, so that it has its hash
			return err
		}
		detail, _ := json.Marshal(record.Detail) // it was decoded from JSON
		return a.print(cmd, nil, fmt.Sprintf("%5d  %s  %-13s  %s  %s  %s", record.Seq, record.When().Format(time.RFC3339), record.Kind, record.By, record.Subject, detail))
	}
	if local, isLocal := d.(service.Local); isLocal {
		return local.Registry.ReadLog(cmd.Context(), filter, show)
	}
	keys, err := d.Keys(cmd.Context())
	if err != nil {
		return err
	}
	export, writer := io.Pipe()
	defer export.Close()
	failed := make(chan error, 1)
	go func() {
		failed <- d.ExportLog(cmd.Context(), filter, writer)
		_ = writer.Close()
	}()
	_, err = registry.ReadExport(export, trustedOf(keys), show)
	_ = export.Close()
	return cmp.Or(<-failed, err)
}

func (a *app) auditVerifyCommand() *cobra.Command {
	var checkpointFiles []string
	conclude := func(cmd *cobra.Command, length int64, err error) error {
		if refusal := (*registry.Refusal)(nil); errors.As(err, &refusal) {
			return a.printRefusal(cmd, map[string]any{}, err)
		} else if err != nil {
			return err
		}
		return a.print(cmd, map[string]any{"verified": true, "records": length}, "VERIFIED  "+safetext.Count(int(length), "audit record"))
	}
	wholeLog := a.withDesk(func(cmd *cobra.Command, d service.Desk, _ []string) error {
		checkpoints := make([][]byte, len(checkpointFiles))
		for i, file := range checkpointFiles {
			if err := textfile.ReadJSON(file, (*json.RawMessage)(&checkpoints[i])); err != nil {
				return fmt.Errorf("read the checkpoint %s: %w", file, err)
			}
		}
		length, err := d.VerifyLog(cmd.Context(), checkpoints)
		return conclude(cmd, length, err)
	})
	cmd := &cobra.Command{
		Use: "verify [EXPORT]", Short: "Check that no record was edited, removed, moved or cut off the end", Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return wholeLog(cmd, args)
			}
			length, err := a.verifyExport(args[0])
			return conclude(cmd, length, err)
		},
	}
	cmd.Flags().StringArrayVar(&checkpointFiles, "checkpoint", nil, "a `file` saved from vet audit checkpoint, whose record must still be there")
	a.addKeyFlag(cmd)
	return cmd
}

func (a *app) verifyExport(path string) (int64, error) {
	keys, err := a.trustedKeys()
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
