// Command vet decides on evidence whether a third-party MCP server may be used.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

// version is set by make dist.
var version = "unreleased"

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends vet at once, and its sandboxes with it
	err := rootCommand().ExecuteContext(ctx)
	os.Exit(int(reportError(os.Stderr, err)))
}

func rootCommand() *cobra.Command {
	a := &app{}
	root := &cobra.Command{
		Use:   "vet",
		Short: "Vet third-party MCP servers: pin, scan, run with no network, then sign or reject",
		Long: `vet pins an MCP server, scans it, runs it with no network, and signs or rejects it.

Exit status: 0 pass, 1 reject or refused, 2 vet could not do its job, 3 a person must look.
State lives in $VET_HOME (default: ~/.local/share/vet).`,
		Version:           version,
		SilenceUsage:      true,
		SilenceErrors:     true,
		PersistentPreRunE: a.prepare,
	}
	flags := root.PersistentFlags()
	flags.StringVar(&a.format, "format", formatText,
		"text or json; submit and scan also have sarif, markdown and html, and rescan has markdown")
	flags.StringVar(&a.policyFile, "policy", "",
		"the policy `file` (default: $VET_POLICY, else policy.yaml in $VET_HOME)")
	flags.StringVar(&a.registryFlag, "registry", os.Getenv("VET_REGISTRY"),
		"a service's `URL`, with $VET_TOKEN; for scan and a dry run also a state folder, "+
			"and for run an OCI repository (default: $VET_REGISTRY)")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w\n  next: %s --help", err, cmd.CommandPath())
	})

	// Vetting.
	root.AddCommand(a.submitCommand(), a.scanCommand(), a.lockCommand(), a.initCommand(), a.rescanCommand())
	// Reading and deciding.
	root.AddCommand(a.listCommand(), a.showCommand(), a.diffCommand(), a.verifyCommand(), a.auditCommand())
	root.AddCommand(a.approveCommand(), a.rejectCommand(), a.revokeCommand(), a.waiveCommand(), a.unwaiveCommand())
	// Using what is approved.
	root.AddCommand(a.runCommand(), a.callCommand(), a.configCommand(), a.publishCommand())
	root.AddCommand(a.loginCommand(), a.logoutCommand(), a.connectCommand(), a.accountCommand())
	// The service.
	root.AddCommand(a.serveCommand(), a.workerCommand(), a.tokenCommand())
	// Upkeep and help.
	root.AddCommand(a.keyCommand(), a.backupCommand(), a.restoreCommand(), a.pruneCommand(), a.dbCommand())
	root.AddCommand(a.catalogueCommand(), a.doctorCommand(), a.explainCommand(), a.policyCommand())
	return root
}
