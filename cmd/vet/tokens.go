package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"vet.invalid/vet/service"
)

func (a *app) tokenCommand() *cobra.Command {
	return commandGroup("token create|list|revoke", "Keep the service's API tokens",
		a.tokenCreateCommand(), a.tokenListCommand(), a.tokenRevokeCommand())
}

func (a *app) tokenCreateCommand() *cobra.Command {
	var role, until string
	cmd := &cobra.Command{
		Use:   "create USER",
		Short: "Make a token, and print it this once",
		Args:  exactly(1),
		RunE: a.withOperations(func(cmd *cobra.Command, ops service.Operations, args []string) error {
			expires, err := service.ParseTime(until)
			if err != nil {
				return err
			}
			asked := service.Token{User: args[0], Role: service.Role(role), Expires: expires}
			token, err := ops.CreateToken(cmd.Context(), asked)
			if err != nil {
				return err
			}
			if a.format == formatJSON {
				return a.print(cmd, token)
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), token.Secret) // a.print masks what looks like a credential
			return err
		}),
	}
	cmd.Flags().StringVar(&role, "role", "reader", "reader, submitter or admin")
	cmd.Flags().StringVar(&until, "until", "", "the `date` on which it expires (default: in 90 days)")
	return cmd
}

func (a *app) tokenListCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "List the tokens in force",
		Args:  exactly(0),
		RunE: a.withOperations(func(cmd *cobra.Command, ops service.Operations, _ []string) error {
			tokens, err := ops.Tokens(cmd.Context())
			if err != nil {
				return err
			}
			rows := [][]string{{"ID", "USER", "ROLE", "EXPIRES", "MADE BY"}}
			for _, token := range tokens {
				expires := token.Expires.Format(time.DateOnly)
				rows = append(rows, []string{token.ID, token.User, string(token.Role), expires, token.MadeBy})
			}
			return a.print(cmd, object{"tokens": tokens}, table(rows)...)
		}),
	}
}

func (a *app) tokenRevokeCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "revoke ID",
		Short: "End a token, and the sessions that were opened with it",
		Args:  exactly(1),
		RunE: a.withOperations(func(cmd *cobra.Command, ops service.Operations, args []string) error {
			id := args[0]
			if err := ops.RevokeToken(cmd.Context(), id); err != nil {
				return err
			}
			return a.print(cmd, object{"revoked": id}, "REVOKED  "+id)
		}),
	}
}
