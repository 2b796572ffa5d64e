package main

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"vet.invalid/vet/registry"
	"vet.invalid/vet/service"
)

func (a *app) verifyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "verify NAME",
		Short: "Check an entry's signature, attestations and every stored byte",
		Long: "Check an entry's signature, attestations and every stored byte. " +
			"A bare NAME is the one signed last.\n" + nameHelp,
		Args: exactly(1),
		RunE: a.withOperations(a.verify),
	}
}

func (a *app) verify(cmd *cobra.Command, ops service.Operations, args []string) error {
	approval, err := ops.Verify(cmd.Context(), args[0])
	if isRefusal(err) || errors.Is(err, registry.ErrNotFound) {
		return a.printNotVerified(cmd, object{"name": args[0]}, err)
	}
	if err != nil {
		return err
	}
	result := object{"name": approval.Name, "verified": true, "digests": approval.Digests, "approval": approval}
	return a.print(cmd, result,
		"VERIFIED  "+strings.TrimSpace(approval.Name+" "+approval.Version),
		"  source   "+approval.Digests.Source,
		"  image    "+approval.Digests.Image,
		"  surface  "+approval.Digests.Surface,
		fmt.Sprintf("  approved by %s at %s: %s", approval.By, approval.At.Format(time.RFC3339), approval.Reason))
}
