package harness

import (
	"context"
	"io"
	"strings"

	"vet.invalid/vet/dynamic/internal/box"
	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/internal/sandbox"
)

// maxScriptOutput bounds the end of a script's standard output that is kept, to say why it failed.
const maxScriptOutput = 16 << 10

// KeptScript is a script whose writes to its mounts are kept, and the sandbox that it runs in.
type KeptScript struct {
	sandbox.Script
	Layers []string
	Limits sandbox.Limits
	Seed   uint64
}

// RunKept runs a script among decoys, and returns its trace and how it ended. Every host is down, so that nothing
// from the fake internet gets into what it makes. The clock is the true one, as build tools compare it with the
// times of files.
func RunKept(
	ctx context.Context, script KeptScript, sandboxes box.Engine, journal sandbox.Journal,
) (*trace.Trace, sandbox.Result, error) {
	plan := &launch.Plan{}
	plan.Command = script.Command
	config := Config{
		Program: sandbox.Program{Layers: script.Layers},
		Plan:    plan,
		Seed:    script.Seed,
		Limits:  script.Limits,
	}
	h, err := newHarness(config, sandboxes, journal)
	if err != nil {
		return nil, sandbox.Result{}, err
	}
	h.plantDecoys(false)
	result, err := h.runKept(ctx, script.Script)
	if err != nil {
		return nil, sandbox.Result{}, err
	}
	h.trace.Events, h.trace.Lost = h.log.Events()
	return h.trace, result, ctx.Err()
}

func (h *harness) runKept(ctx context.Context, script sandbox.Script) (sandbox.Result, error) {
	spec := sandbox.Spec{
		Task:    "run the " + script.Name + ", and keep what it makes",
		Command: script.Command,
		Dir:     script.Dir,
		Limits:  h.Limits,
		Env:     h.environment(byName(script.Env)),
		Mounts:  script.Mounts,
	}
	offline := conditions{
		scenario:  trace.ScenarioInstall,
		trueClock: true,
		isUp:      func(string) bool { return false },
	}
	r, err := h.startSandbox(ctx, offline, spec, trace.PhaseInstall)
	if err != nil {
		return sandbox.Result{}, err
	}
	r.record().Script = script.Name
	_ = r.stdin.Close()
	stdout := make(chan []byte, 1)
	go func() { stdout <- readEnd(r.stdout, maxScriptOutput) }()
	<-r.box.Ended() // at the latest at its time limit, or with ctx
	r.watchLingering()
	r.close()
	return sandbox.Result{Ending: r.record().Ending, Stdout: <-stdout, Stderr: r.box.Stderr()}, nil
}

// byName turns assignments such as "TZ=UTC" into a map. Of two for one name, the later counts.
func byName(assignments []string) map[string]string {
	variables := map[string]string{}
	for _, assignment := range assignments {
		name, value, _ := strings.Cut(assignment, "=")
		variables[name] = value
	}
	return variables
}

// readEnd reads a stream to its end, and returns at most its last size bytes.
func readEnd(stream io.Reader, size int) []byte {
	var end []byte
	buffer := make([]byte, size)
	for {
		n, err := stream.Read(buffer)
		end = append(end, buffer[:n]...)
		end = end[max(len(end)-size, 0):]
		if err != nil {
			return end
		}
	}
}
