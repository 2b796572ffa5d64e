package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"vet.invalid/vet/internal/safetext"
	"vet.invalid/vet/registry"
)

func (a *app) auditCommand() *cobra.Command {
	var checkpoints []string
	verify := &cobra.Command{
		Use: "verify", Short: "Check that no record was edited, removed, moved or cut off the end", Args: exactly(0),
		RunE: a.withRegistry(func(cmd *cobra.Command, r *registry.Registry, _ []string) error {
			length, err := r.VerifyLog(cmd.Context(), checkpoints...)
			if refusal := (*registry.Refusal)(nil); errors.As(err, &refusal) {
				return a.printRefusal(cmd, map[string]any{}, err)
			} else if err != nil {
				return err
			}
			return a.print(cmd, map[string]any{"verified": true, "records": length}, "VERIFIED  "+safetext.Count(int(length), "audit record"))
		}),
	}
	verify.Flags().StringArrayVar(&checkpoints, "checkpoint", nil, "a `file` saved from vet audit checkpoint, whose record must still be there")
	checkpoint := &cobra.Command{
		Use: "checkpoint", Short: "Print a signed note of the last record, to keep on another machine", Args: exactly(0),
		RunE: a.withRegistry(func(cmd *cobra.Command, r *registry.Registry, _ []string) error {
			text, err := r.Checkpoint(cmd.Context())
			if err == nil {
				_, err = cmd.OutOrStdout().Write(text)
			}
			return err
		}),
	}
	log := &cobra.Command{
		Use: "log", Short: "Print the records; as JSON, one on each line", Args: exactly(0),
		RunE: a.withRegistry(func(cmd *cobra.Command, r *registry.Registry, _ []string) error {
			return r.ReadLog(cmd.Context(), func(record registry.Record) error {
				if a.format == formatJSON {
					return json.NewEncoder(cmd.OutOrStdout()).Encode(record)
				}
				detail, _ := json.Marshal(record.Detail) // it was decoded from JSON
				return a.print(cmd, nil, fmt.Sprintf("%5d  %s  %-13s  %s  %s  %s", record.Seq, record.Time.Format(time.RFC3339), record.Kind, record.By, record.Subject, detail))
			})
		}),
	}
	cmd := &cobra.Command{
		Use: "audit verify|checkpoint|log", Short: "Check or read the audit log",
		RunE: showUsage,
	}
	cmd.AddCommand(verify, checkpoint, log)
	return cmd
}
