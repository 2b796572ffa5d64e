package main

import (
	"cmp"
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

func (a *app) initCommand() *cobra.Command {
	request := pipeline.Request{Lock: pipeline.IgnoreLock}
	var targets []string
	var output string
	cmd := &cobra.Command{
		Use: "init TARGET [flags] [-- SERVER_ARGS...]", Short: "Run a server, and write how it starts and what it needs as a vet.yaml",
		Long: "Run a server in the sandbox, and write how it starts and what it needs as a commented vet.yaml.\nAn existing file is never replaced.\n\n" + targetHelp,
		Args: targetsAndArguments(&request, &targets),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if request.Target = targets[0]; len(targets) > 1 {
				return showUsage(cmd, targets)
			}
			info, err := os.Stat(request.Target)
			isFolder := err == nil && info.IsDir()
			if output == "" && isFolder {
				output = filepath.Join(request.Target, "vet.yaml")
			}
			output = cmp.Or(output, "vet.yaml")
			if _, err := os.Lstat(output); err == nil && output != "-" {
				return fmt.Errorf("%s exists\n  next: remove it, or see the new one with --output -", output)
			}
			var report *reports.Report
			err = a.withPipeline(cmd, nil, func(ctx context.Context, p *pipeline.Pipeline) (err error) {
				p.History = nil // or the rights that were granted could stand in for those that were seen
				report, err = p.Submit(ctx, request)
				return err
			})
			if err != nil {
				return err
			}
			if report.Verdict == reports.Reject { // its rights must not be written down as if they were needs
				return a.printVerdict(cmd, report)
			}
			return a.writeDraft(cmd, report, output)
		},
	}
	addLaunchFlags(cmd, &request)
	cmd.Flags().StringVarP(&output, "output", "o", "", "the `file` to write, or - for standard output (default: vet.yaml in the target folder, else here)")
	return cmd
}

func (a *app) writeDraft(cmd *cobra.Command, report *reports.Report, output string) error {
	draft := pipeline.DraftManifest(report, pinnedSource(report), report.Launch.Command)
	if output == "-" {
		_, err := fmt.Fprint(cmd.OutOrStdout(), draft)
		return err
	}
	file, err := os.OpenFile(output, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.WriteString(draft)
	if err = errors.Join(err, file.Close()); err != nil {
		return err
	}
	if err := a.print(cmd, map[string]any{"file": output, "launch": report.Launch}, "Wrote "+output+". Read it, then: vet submit "+filepath.Dir(output)); err != nil || report.Digests.Surface != "" {
		return err
	}
	printError(cmd.ErrOrStderr(), errors.New(report.Coverage.Gaps[0]))
	return exitReview
}

// pinnedSource writes where a report's code came from, with the version that was resolved.
func pinnedSource(report *reports.Report) string {
	switch kind, name, _ := strings.Cut(report.Source, ":"); {
	case kind == "npm" || kind == "pypi" || kind == "go":
		return report.Source + "@" + report.Version
	case kind == "git":
		address, folder, _ := strings.Cut(name, "#")
		return strings.TrimSuffix("git+"+address+"#"+report.Resolved+":"+folder, ":")
	case kind == "oci" && !filepath.IsAbs(name):
		return report.Source + "@" + report.Resolved
	case kind == "remote":
		return name
	}
	return ""
}
