package build

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/pinning/internal/proxy"
)

// relayURL is where a step reaches the package proxy.
const relayURL = "http://" + sandbox.RelayAddress

// stepEnv is what every step starts with. It fixes all that could make two builds differ.
var stepEnv = []string{
	"PATH=/usr/bin",
	"HOME=" + sandbox.Home,
	"LANG=C.UTF-8",
	"TZ=UTC",
	"SOURCE_DATE_EPOCH=315532800",
	"PYTHONHASHSEED=0",
}

// step is one command in a sandbox of its own.
type step struct {
	task     string // completes "could not …"
	command  []string
	dir      string // /app if empty
	env      []string
	mounts   []sandbox.Mount // in place of the writable /app
	registry proxy.Registry  // set only where no submitted code runs
}

// run runs a step, and returns its standard output.
func (b builder) run(ctx context.Context, s step) (string, error) {
	b.Progress(s.task)
	spec := sandbox.Spec{
		Task:    s.task,
		Layers:  []string{b.runtime.Root},
		Mounts:  s.mounts,
		Command: s.command,
		Env:     slices.Concat(stepEnv, s.env),
		Dir:     cmp.Or(s.dir, sandbox.App),
		Limits:  b.Limits,
	}
	if s.mounts == nil {
		spec.Mounts = []sandbox.Mount{b.App.mount()}
	}
	result, decisions, err := b.runWithRegistry(ctx, spec, s.registry)
	b.Decisions = append(b.Decisions, decisions...)
	if err != nil {
		return "", err
	}
	if !result.Succeeded() {
		return "", &stepError{task: s.task, result: result, decisions: decisions}
	}
	return string(result.Stdout), nil
}

// runWithRegistry runs a sandbox whose only way out is a proxy for registry. With no registry it has none.
func (j *Job) runWithRegistry(
	ctx context.Context, spec sandbox.Spec, registry proxy.Registry,
) (sandbox.Result, []proxy.Decision, error) {
	if registry == nil {
		result, err := j.Sandbox.Run(ctx, spec)
		return result, nil, err
	}
	packageProxy, err := proxy.Start(j.Work.Path, registry)
	if err != nil {
		return sandbox.Result{}, nil, err
	}
	spec.Relay = packageProxy.Socket
	// Any other host is then asked for by name, and so is on record.
	spec.Env = append(spec.Env, "HTTPS_PROXY="+relayURL, "HTTP_PROXY="+relayURL, "NO_PROXY=127.0.0.1")
	result, err := j.Sandbox.Run(ctx, spec)
	return result, packageProxy.Close(), err
}

// stepError is a step that ran and failed.
type stepError struct {
	task      string
	result    sandbox.Result
	decisions []proxy.Decision
}

func (e *stepError) Error() string {
	lastLines := safetext.Quote(withoutChatter(e.output()), 12)
	return fmt.Sprintf("could not %s: it %s%s\n  %s", e.task, e.result.Ending, lastLines, e.advice())
}

func (e *stepError) output() string { return string(e.result.Stdout) + "\n" + e.result.Stderr }

// advice says what to do next. The first request that was refused or could not be passed on explains the failure
// best, then the last one that the registry turned down, and then a limit.
func (e *stepError) advice() string {
	next := "fix the error above, then submit again"
	if e.result.Ending.HitLimit() {
		next = "if the server really needs more, raise the build limits in the policy"
	}
	for _, decision := range e.decisions {
		request := safetext.Line(decision.Request)
		switch {
		case decision.Withheld:
			return decision.Problem
		case !decision.Allowed:
			return "the build asked for " + safetext.Clip(request, 200) + ", which is not a registry package\n" +
				"  next: depend only on packages of the registry"
		case decision.Problem != "":
			return "the registry could not be reached: " + safetext.Line(decision.Problem) + "\n" +
				"  next: check the network and the host's mirror, proxy and CA settings"
		case decision.Status == http.StatusUnauthorized || decision.Status == http.StatusForbidden:
			next = "the registry refused " + request + "; check the name, and the host's token for it"
		case decision.Status == http.StatusNotFound:
			missing := safetext.Line(strings.TrimPrefix(decision.Request, "GET /"))
			missing = strings.ReplaceAll(missing, "%2f", "/") // as npm writes the one after a scope
			next = "the registry has no " + missing + "; check the name and version"
		}
	}
	return "next: " + next
}

// withoutChatter drops the lines of a package manager's output that do not help, and the proxy's address.
func withoutChatter(output string) string {
	lines := slices.DeleteFunc(strings.Split(output, "\n"), func(line string) bool {
		return strings.Contains(line, "complete log of this run") ||
			strings.HasPrefix(line, "npm warn") ||
			strings.HasPrefix(line, "go: downloading")
	})
	return strings.ReplaceAll(strings.Join(lines, "\n"), relayURL, "<registry>")
}

// failureOutput returns what a failed step printed, or nothing for any other error.
func failureOutput(err error) string {
	var failed *stepError
	if errors.As(err, &failed) {
		return failed.output()
	}
	return ""
}
