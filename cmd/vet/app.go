package main

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/user"

	"github.com/spf13/cobra"

	"vet.invalid/vet/cmd/internal/config"
	"vet.invalid/vet/pipeline"
	"vet.invalid/vet/policy"
	"vet.invalid/vet/service"
)

// app is what every command shares.
type app struct {
	// From flags.
	format       string
	policyFile   string
	registryFlag string
	keyFiles     []string

	// Set by prepare.
	config     config.Config
	home       pipeline.Home
	isRevoking bool

	// Set by withRegistry.
	telemetry *service.Telemetry
}

// prepare runs before every command. It checks --format, reads the configuration and finds the state folder.
func (a *app) prepare(cmd *cobra.Command, _ []string) error {
	err := a.checkFormat(cmd)
	if err != nil {
		return err
	}
	a.isRevoking = cmd.CommandPath() == "vet revoke"
	a.config, err = config.Load()
	if err != nil {
		return err
	}
	a.home, err = pipeline.FindHome()
	return err
}

func (a *app) policy() (policy.Policy, error) {
	return a.config.LoadPolicy(a.home, a.policyFile)
}

// registryAddress returns the registry that --registry names, or else the configuration.
// It is empty if this machine's own is meant.
func (a *app) registryAddress() string {
	return cmp.Or(a.registryFlag, a.config.Registry)
}

func (a *app) usesService() bool {
	return service.IsURL(a.registryAddress())
}

func (a *app) addKeyFlag(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&a.keyFiles, "key", nil,
		"a `file` of public keys that are trusted to sign for the registry, beside the machine's")
}

// actor returns the user whom the audit log names.
func actor() string {
	if name := os.Getenv("VET_USER"); name != "" {
		return name
	}
	current, err := user.Current()
	if err != nil {
		return fmt.Sprint("uid ", os.Getuid())
	}
	return current.Username
}

func newLogger(cmd *cobra.Command) *slog.Logger {
	return slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
}

func usageError(cmd *cobra.Command, _ []string) error {
	return errors.New("usage: " + cmd.UseLine())
}

// atLeastOne is cobra.MinimumNArgs(1) with a message that shows the usage.
func atLeastOne(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return usageError(cmd, args)
	}
	return nil
}

// exactly is cobra.ExactArgs with a message that shows the usage.
func exactly(count int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != count {
			return usageError(cmd, args)
		}
		return nil
	}
}

// commandGroup returns a command that does nothing but hold others.
func commandGroup(use, short string, subcommands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, RunE: usageError}
	cmd.AddCommand(subcommands...)
	return cmd
}
