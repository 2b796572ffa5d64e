package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"vet.invalid/vet/e2e/testenv"
)

func TestReleasedCommandsAndFlagsAreKept(t *testing.T) {
	t.Setenv("VET_REGISTRY", "") // it is the default of --registry
	root := rootCommand()
	root.InitDefaultCompletionCmd()
	root.InitDefaultVersionFlag()
	testenv.KeepsPromises(t, "commands.txt", describeCommand(root))
}

// describeCommand returns a line for a command, for each of its formats and flags, and so on for its subcommands.
func describeCommand(cmd *cobra.Command) []string {
	path := cmd.CommandPath()
	lines := []string{path}
	for format := range strings.FieldsSeq(cmd.Annotations[formatsKey]) {
		lines = append(lines, path+" --format "+format)
	}
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		kind := flag.Value.Type()
		lines = append(lines, fmt.Sprintf("%s --%s %s, by default %q", path, flag.Name, kind, flag.DefValue))
		if flag.Shorthand != "" {
			lines = append(lines, fmt.Sprintf("%s -%s is --%s", path, flag.Shorthand, flag.Name))
		}
		if flag.NoOptDefVal != "" {
			lines = append(lines, fmt.Sprintf("%s --%s alone is %q", path, flag.Name, flag.NoOptDefVal))
		}
	})
	for _, subcommand := range cmd.Commands() {
		lines = append(lines, describeCommand(subcommand)...)
	}
	return lines
}
