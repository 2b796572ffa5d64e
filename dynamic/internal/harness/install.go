package harness

import (
	"context"
	"io"
	"time"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/reports"
)

const maxInstallScripts = 40

// installScenario runs what an ordinary install would have run, with every host answering. Whatever it changes is
// thrown away, since it may hold the fake internet's replies. See RunKept for a run whose output is kept.
func (h *harness) installScenario(ctx context.Context) error {
	scripts := h.Program.Scripts
	if len(scripts) > maxInstallScripts {
		h.addGap(reports.GapInstallScript,
			"only %d of its %d install scripts were run", maxInstallScripts, len(scripts))
		scripts = scripts[:maxInstallScripts]
	}
	for _, script := range scripts {
		h.Progress("running the " + script.Name)
		if err := h.runScript(ctx, script); err != nil {
			return err
		}
	}
	return nil
}

func (h *harness) runScript(ctx context.Context, script sandbox.Script) error {
	app := sandbox.Mount{Host: h.Program.App, Path: sandbox.App, Access: sandbox.Throwaway}
	spec := sandbox.Spec{
		Task:    "run the " + script.Name,
		Command: script.Command,
		Dir:     script.Dir,
		Limits:  h.Limits,
		Env:     append(h.environment(nil), script.Env...),
		Mounts:  append([]sandbox.Mount{app}, script.Mounts...),
	}
	r, err := h.startSandbox(ctx, conditions{scenario: trace.ScenarioInstall}, spec, trace.PhaseInstall)
	if err != nil {
		return err
	}
	defer r.close()
	r.record().Script = script.Name
	_ = r.stdin.Close()
	go func() { _, _ = io.Copy(io.Discard, r.stdout) }() // so that the script never blocks on its output
	_, _ = r.await(ctx, 2*h.StartLimit, 500*time.Millisecond, func(ctx context.Context) error {
		select {
		case <-r.box.Ended():
		case <-ctx.Done():
		}
		return nil
	})
	if !r.ended() {
		h.addGap(reports.GapInstallScript, "the %s did not finish", script.Name)
	}
	r.watchLingering()
	return nil
}
