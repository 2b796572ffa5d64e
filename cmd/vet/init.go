package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"vet.invalid/vet/pipeline"
	"vet.invalid/vet/reports"
)

const (
	manifestName   = "vet.yaml"
	standardOutput = "-"
)

func (a *app) initCommand() *cobra.Command {
	given := &launchFlags{request: pipeline.Request{Lock: pipeline.IgnoreLock}}
	var output string
	cmd := &cobra.Command{
		Use:   "init TARGET [flags] [-- SERVER_ARGS...]",
		Short: "Run a server, and write how it starts and what it needs as a vet.yaml",
		Long: "Run a server in the sandbox, and write how it starts and what it needs as a commented vet.yaml.\n" +
			"An existing file is never replaced. To set up a company's repository, see vet catalogue init.\n\n" +
			targetHelp,
		Args: given.parseArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.initManifest(cmd, given, output)
		},
	}
	given.addTo(cmd)
	cmd.Flags().StringVarP(&output, "output", "o", "",
		"the `file` to write, or - for standard output (default: vet.yaml in the target folder, else here)")
	return cmd
}

func (a *app) initManifest(cmd *cobra.Command, given *launchFlags, output string) error {
	if len(given.targets) > 1 {
		return usageError(cmd, given.targets)
	}
	target := given.targets[0]
	if output == "" {
		output = defaultManifestPath(target)
	}
	if _, err := os.Lstat(output); err == nil && output != standardOutput {
		return fmt.Errorf("%s exists\n  next: remove it, or see the new one with --output -", output)
	}
	observe := func(ctx context.Context, p *pipeline.Pipeline, target string) (*reports.Report, error) {
		p.History = nil // or rights that were granted earlier could be taken for those that were seen
		return p.Submit(ctx, given.requestFor(target))
	}
	report, err := a.vetTarget(cmd.Context(), nil, target, observe)
	if err != nil {
		return err
	}
	// What a rejected server did must not be written down as if it were its needs.
	if report.Verdict == reports.Reject {
		return a.printVerdict(cmd, report)
	}
	return a.writeDraft(cmd, report, output)
}

// defaultManifestPath is inside a target that is a folder, and otherwise in the working folder.
func defaultManifestPath(target string) string {
	if info, err := os.Stat(target); err == nil && info.IsDir() {
		return filepath.Join(target, manifestName)
	}
	return manifestName
}

// writeDraft writes a report's manifest. If the file is of a server whose surface was never seen,
// it says why and ends with exitReview.
func (a *app) writeDraft(cmd *cobra.Command, report *reports.Report, output string) error {
	draft := pipeline.DraftManifest(report, pinnedSource(report), report.Launch.Command)
	if output == standardOutput {
		_, err := fmt.Fprint(cmd.OutOrStdout(), draft)
		return err
	}
	if err := writeNewFile(output, draft); err != nil {
		return err
	}
	line := "Wrote " + output + ". Read it, then: vet submit " + filepath.Dir(output)
	if err := a.print(cmd, object{"file": output, "launch": report.Launch}, line); err != nil {
		return err
	}
	if report.Digests.Surface == "" {
		printError(cmd.ErrOrStderr(), errors.New(report.Coverage.Gaps[0]))
		return exitReview
	}
	return nil
}

// writeNewFile fails rather than replace a file.
func writeNewFile(path, content string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.WriteString(content)
	return errors.Join(err, file.Close())
}

// pinnedSource returns a target for the very code that a report is of, with the version that was resolved.
// It is empty for files on this machine.
func pinnedSource(report *reports.Report) string {
	kind, name, _ := strings.Cut(report.Source, ":")
	switch kind {
	case "npm", "pypi", "go":
		return report.Source + "@" + report.Version
	case "git":
		address, folder, _ := strings.Cut(name, "#")
		return strings.TrimSuffix("git+"+address+"#"+report.Resolved+":"+folder, ":")
	case "oci":
		if filepath.IsAbs(name) {
			return ""
		}
		return report.Source + "@" + report.Resolved
	case "remote":
		return name
	}
	return ""
}
