// Package build locks, installs and builds a server inside the sandbox. A step
// either has the package proxy or runs submitted code, never both.
package build

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path"
	"slices"
	"strings"

	"vet.invalid/vet/internal/config/manifest"
	"vet.invalid/vet/internal/files/textfile"
	"vet.invalid/vet/internal/files/workdir"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/pinning/internal/proxy"
	"vet.invalid/vet/pinning/internal/snapshot"
	"vet.invalid/vet/reports"
)

const relayURL = "http://" + sandbox.RelayAddress

// Job builds one server in App, the host folder that becomes the image's /app.
type Job struct {
	App       *os.Root
	Manifest  *manifest.Manifest
	Helper    string // the path of vet-scan
	Sandbox   sandbox.Runner
	Limits    sandbox.Limits
	Work      *workdir.Dir
	Snapshots snapshot.Cache
	Progress  func(string)
	Pins      []reports.Package // the only versions of these packages that may be used

	Result
}

// Result is what a build found out and made.
type Result struct {
	Name, Version, Description string
	Runtime                    snapshot.Runtime
	Lock                       string // every dependency with its hash
	Dependencies               []reports.Package
	Command                    []string // empty if none could be worked out
	Own                        []string // the server's own code, relative to App
	Scripts                    []sandbox.Script
	Decisions                  []proxy.Decision
	// ScanWith is what the scanners need beyond the image.
	ScanWith struct {
		Mounts []sandbox.Mount
		Env    []string
	}
}

// step is one command in a sandbox of its own.
type step struct {
	task     string
	command  []string
	dir      string
	env      []string
	mounts   []sandbox.Mount // in place of the writable /app
	registry proxy.Registry  // set only where no submitted code runs
}

// stepError is a step that ran and failed.
type stepError struct {
	task      string
	result    sandbox.Result
	decisions []proxy.Decision
}

func (e *stepError) output() string { return string(e.result.Stdout) + "\n" + e.result.Stderr }

func (e *stepError) Error() string {
	message := fmt.Sprintf("could not %s: it %s%s", e.task, e.result.Ending, safetext.Quote(withoutChatter(e.output()), 12))
	next := "fix the error above, then submit again"
	if e.result.Ending.HitLimit() {
		next = "if the server really needs more, raise the build limits in the policy"
	}
	for _, d := range e.decisions {
		switch {
		case !d.Allowed:
			return fmt.Sprintf("%s\n  the build asked for %s, which is not a registry package\n  next: depend only on packages of the registry",
				message, safetext.Clip(safetext.Line(d.Request), 200))
		case d.Problem != "":
			return fmt.Sprintf("%s\n  the registry could not be reached: %s\n  next: check the network and the host's mirror, proxy and CA settings",
				message, safetext.Line(d.Problem))
		case d.Status == http.StatusUnauthorized || d.Status == http.StatusForbidden:
			next = "the registry refused " + safetext.Line(d.Request) + "; check the name, and the host's token for it"
		case d.Status == http.StatusNotFound:
			next = "the registry has no " + safetext.Line(strings.TrimPrefix(d.Request, "GET /")) + "; check the name and version"
		}
	}
	return message + "\n  next: " + next
}

func withoutChatter(output string) string {
	lines := slices.DeleteFunc(strings.Split(output, "\n"), func(line string) bool {
		return strings.Contains(line, "complete log of this run") || strings.HasPrefix(line, "npm warn") || strings.HasPrefix(line, "go: downloading")
	})
	return strings.ReplaceAll(strings.Join(lines, "\n"), relayURL, "<registry>")
}

func (j *Job) appMount() sandbox.Mount {
	return sandbox.Mount{Host: j.App.Name(), Path: sandbox.App, Access: sandbox.Writable}
}

// run returns the step's standard output.
func (j *Job) run(ctx context.Context, s step) (string, error) {
	j.Progress(s.task)
	spec := sandbox.Spec{
		Task: s.task, Layers: []string{j.Runtime.Root}, Mounts: s.mounts, Command: s.command, Dir: cmp.Or(s.dir, sandbox.App), Limits: j.Limits,
		Env: append([]string{"PATH=/usr/bin", "HOME=" + sandbox.Home, "LANG=C.UTF-8", "TZ=UTC", "SOURCE_DATE_EPOCH=315532800", "PYTHONHASHSEED=0"}, s.env...),
	}
	if s.mounts == nil {
		spec.Mounts = []sandbox.Mount{j.appMount()}
	}
	var gate *proxy.Proxy
	if s.registry != nil {
		var err error
		if gate, err = proxy.Start(j.Work.Path, s.registry); err != nil {
			return "", err
		}
		// Any other host is then asked for by name, and so is on record.
		spec.Relay, spec.Env = gate.Socket, append(spec.Env, "HTTPS_PROXY="+relayURL, "HTTP_PROXY="+relayURL, "NO_PROXY=127.0.0.1")
	}
	result, err := j.Sandbox.Run(ctx, spec)
	var decisions []proxy.Decision
	if gate != nil {
		decisions = gate.Close()
		j.Decisions = append(j.Decisions, decisions...)
	}
	if err == nil && !result.Succeeded() {
		err = &stepError{s.task, result, decisions}
	}
	return string(result.Stdout), err
}

// failureOutput returns what a failed step printed, or nothing for any other error.
func failureOutput(err error) string {
	if failed := (*stepError)(nil); errors.As(err, &failed) {
		return failed.output()
	}
	return ""
}

func (j *Job) has(name string) bool {
	info, err := j.App.Stat(name)
	return err == nil && info.Mode().IsRegular()
}

func (j *Job) firstOf(names ...string) string {
	if i := slices.IndexFunc(names, j.has); i >= 0 {
		return names[i]
	}
	return ""
}

func (j *Job) glob(pattern string) []string {
	matches, _ := fs.Glob(j.App.FS(), pattern)
	return matches
}

// text returns a file's text, or nothing if it cannot be read.
func (j *Job) text(name string) string {
	text, _ := textfile.ReadIn(j.App, name)
	return string(text)
}

func (j *Job) readJSON(name string, into any) error {
	text, err := textfile.ReadIn(j.App, name)
	if err == nil {
		err = textfile.DecodeJSON(text, into)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

func inApp(name string) string { return path.Join(sandbox.App, name) }

// relativeToApp undoes inApp, and cleans a path that is relative already.
func relativeToApp(file string) string { return path.Clean(strings.TrimPrefix(file, sandbox.App+"/")) }
