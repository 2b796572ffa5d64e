package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"vet.invalid/vet/service"
)

func (a *app) tokenCommand() *cobra.Command {
	var role, until string
	create := &cobra.Command{
		Use: "create USER", Short: "Make a token, and print it this once", Args: exactly(1),
		RunE: a.withDesk(func(cmd *cobra.Command, d service.Desk, args []string) error {
			expires, err := service.ParseTime(until)
			if err != nil {
				return err
			}
			token, err := d.CreateToken(cmd.Context(), service.Token{User: args[0], Role: service.Role(role), Expires: expires})
			if err != nil {
				return err
			} else if a.format == formatJSON {
				return a.print(cmd, token)
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), token.Secret)
			return err
		}),
	}
	create.Flags().StringVar(&role, "role", string(service.Reader), "reader, submitter or admin")
	create.Flags().StringVar(&until, "until", "", "the `date` on which it expires (default: in 90 days)")
	list := &cobra.Command{
		Use: "list", Short: "List the tokens in force", Args: exactly(0),
		RunE: a.withDesk(func(cmd *cobra.Command, d service.Desk, _ []string) error {
			tokens, err := d.Tokens(cmd.Context())
			if err != nil {
				return err
			}
			rows := [][]string{{"ID", "USER", "ROLE", "EXPIRES"}}
			for _, token := range tokens {
				rows = append(rows, []string{token.ID, token.User, string(token.Role), token.Expires.Format(time.DateOnly)})
			}
			return a.print(cmd, service.Tokens{Tokens: tokens}, table(rows)...)
		}),
	}
	revoke := &cobra.Command{
		Use: "revoke ID", Short: "End a token, and the sessions that were opened with it", Args: exactly(1),
		RunE: a.withDesk(func(cmd *cobra.Command, d service.Desk, args []string) error {
			if err := d.RevokeToken(cmd.Context(), args[0]); err != nil {
				return err
			}
			return a.print(cmd, map[string]any{"revoked": args[0]}, "REVOKED  "+args[0])
		}),
	}
	cmd := &cobra.Command{Use: "token create|list|revoke", Short: "Keep the service's API tokens", RunE: showUsage}
	cmd.AddCommand(create, list, revoke)
	return cmd
}
