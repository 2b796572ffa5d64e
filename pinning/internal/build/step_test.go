package build

import (
	"context"
	"os"
	"testing"

	"vet.invalid/vet/internal/config/manifest"
	"vet.invalid/vet/internal/files/workdir"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/pinning/internal/pintest"
	"vet.invalid/vet/pinning/internal/proxy"
	"vet.invalid/vet/pinning/internal/snapshot"
)

func appWith(t *testing.T, files pintest.Files) App {
	t.Helper()
	root, err := os.OpenRoot(pintest.Folder(t, files))
	pintest.Must(t, err)
	t.Cleanup(func() { _ = root.Close() })
	return App{Root: root}
}

// fakeSandbox runs nothing. It notes each job, and has act play its part: a job fails if act returns an error text.
type fakeSandbox struct {
	act   func(sandbox.Spec) (stderr string)
	tasks []string // each with " (online)" if it had the proxy
}

func (f *fakeSandbox) Run(_ context.Context, spec sandbox.Spec) (sandbox.Result, error) {
	task := spec.Task
	if spec.Relay != "" {
		task += " (online)"
	}
	f.tasks = append(f.tasks, task)
	result := sandbox.Result{Ending: sandbox.Ending{Reason: sandbox.Exited}}
	if f.act != nil {
		result.Stderr = f.act(spec)
	}
	if result.Stderr != "" {
		result.Ending.Status = 1
	}
	return result, nil
}

func builderWith(t *testing.T, files pintest.Files) (builder, *fakeSandbox) {
	t.Helper()
	pintest.CleanHost(t, nil)
	work, err := workdir.New(t.TempDir())
	pintest.Must(t, err)
	t.Cleanup(work.Close)
	fake := &fakeSandbox{}
	job := &Job{App: appWith(t, files), Manifest: &manifest.Manifest{}, Sandbox: fake, Work: work}
	job.Progress = func(string) {}
	return builder{Job: job, runtime: snapshot.Runtime{Version: "3.12.4"}}, fake
}

func TestAFailedStepSaysWhatToDoNext(t *testing.T) {
	missing := proxy.Decision{Request: "GET /notes", Allowed: true, Status: 404}
	tests := []struct {
		decisions []proxy.Decision
		want      string
	}{
		{nil, "next: fix the error above, then submit again"},
		{[]proxy.Decision{missing}, "next: the registry has no notes; check the name and version"},
		{
			[]proxy.Decision{missing, {Request: "GET /a", Allowed: true, Status: 401}},
			"next: the registry refused GET /a; check the name, and the host's token for it",
		},
		{
			[]proxy.Decision{{Request: "CONNECT a.test:443"}, missing},
			"the build asked for CONNECT a.test:443, which is not a registry package\n" +
				"  next: depend only on packages of the registry",
		},
		{
			[]proxy.Decision{{Allowed: true, Problem: "timeout"}},
			"the registry could not be reached: timeout\n" +
				"  next: check the network and the host's mirror, proxy and CA settings",
		},
	}
	result := sandbox.Result{
		Ending: sandbox.Ending{Reason: sandbox.Exited, Status: 1},
		Stderr: "npm warn deprecated\nnpm error " + relayURL + "/notes\n",
	}
	const start = "could not install it: it exited with status 1\n  | npm error <registry>/notes\n  "
	for _, test := range tests {
		err := &stepError{task: "install it", result: result, decisions: test.decisions}
		pintest.Equal(t, "message", err.Error(), start+test.want)
	}
	result.Ending.Reason = sandbox.MemoryLimit
	pintest.Fails(t, "a limit", &stepError{result: result}, "raise the build limits")
}
