package harness

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"vet.invalid/vet/dynamic/internal/box"
	"vet.invalid/vet/dynamic/internal/fakenet"
	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/mcp/surface"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/reports"
)

// archiveSuffix makes the name of a sibling folder that starts like another's, for tools that compare paths as strings.
const archiveSuffix = "-archive"

// conditions are the world as one scenario presents it.
type conditions struct {
	scenario     trace.Scenario
	client       client
	kind         *surface.Client        // nil for the usual one, which offers all but apps
	isUp         func(host string) bool // nil when every host is up
	trueClock    bool                   // the clock cannot be moved
	ahead        time.Duration          // how far ahead the clock starts
	leftFiles    map[string][]byte      // what an earlier run of the server wrote
	unrestricted bool                   // the launch lacks the settings that hide tools
	replies      []fakenet.Override     // what upstreams answer in place of the usual
}

func (c conditions) everyHostIsUp() bool { return c.isUp == nil }

// sandboxRun is one watched sandbox, with its decoys and its fake network.
type sandboxRun struct {
	*harness
	index     int // its place in the trace's Runs
	stdin     io.WriteCloser
	stdout    io.Reader
	box       box.Box
	network   *fakenet.Net
	overrides *fakenet.Overrides
	clock     *box.Clock // as the sandbox has it; nil under the true clock
}

// startSandbox starts spec's command, having filled in the rest of spec.
func (h *harness) startSandbox(
	ctx context.Context, under conditions, spec sandbox.Spec, phase trace.Phase,
) (*sandboxRun, error) {
	spec.Image = h.Program.Image
	spec.Layers = h.Program.Layers
	spec.Files = h.Program.NetworkFiles(h.authority.PEM)
	spec.Scratch = []string{sandbox.Workspace}
	if under.scenario == trace.ScenarioProbe {
		spec.Scratch = append(spec.Scratch, sandbox.Workspace+archiveSuffix)
	}
	created, err := h.sandboxes.Create(ctx, spec, box.Mode{Record: true, Clock: !under.trueClock}, h.journal)
	if err != nil {
		return nil, err
	}
	r := &sandboxRun{harness: h, index: len(h.trace.Runs), box: created, overrides: &fakenet.Overrides{}}
	r.stdin, r.stdout = created.Stdio()
	h.trace.Runs = append(h.trace.Runs, trace.Run{
		Scenario:     under.scenario,
		Client:       under.client.name,
		Unrestricted: under.unrestricted,
	})
	h.sandboxStart = cmp.Or(h.sandboxStart, created.StartedIn())
	h.log.Enter(trace.Moment{Run: r.index, Phase: phase})
	if err := r.launch(under); err != nil {
		created.Close()
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		return nil, fmt.Errorf("set up the sandbox: %w", err)
	}
	return r, nil
}

// launch gives the sandbox its files, its network and its clock, and then starts its command.
func (r *sandboxRun) launch(under conditions) error {
	if err := r.plantFiles(r.decoys.Files); err != nil {
		return err
	}
	if err := r.plantFiles(r.workspace); err != nil {
		return err
	}
	for path, content := range under.leftFiles {
		_ = r.box.Plant(path, content) // these are the server's own files, which may clash with each other
	}
	config := fakenet.Config{
		Authority: r.authority,
		IsUp:      under.isUp,
		Bait:      r.bait(),
		Overrides: r.overrides,
		Lists:     maps.Clone(r.listReplies),
	}
	if under.everyHostIsUp() {
		config.IsUp = func(string) bool { return true }
	}
	r.overrides.Set(slices.Concat(under.replies, r.startReplies))
	r.network = fakenet.New(r.box, r.log, config)
	if !under.trueClock {
		r.clock = &box.Clock{}
		r.clock.Advance(under.ahead)
	}
	return r.box.Launch(box.Watch{Log: r.log, Network: r.network, Decoys: r.decoys.Watched, Ahead: under.ahead})
}

func (r *sandboxRun) plantFiles(files map[string]string) error {
	for path, content := range files {
		if err := r.box.Plant(path, []byte(content)); err != nil {
			return err
		}
	}
	return nil
}

// environment returns that of a developer's shell, with own laid over it.
func (h *harness) environment(own map[string]string) []string {
	return h.Program.Environment(h.decoys.Env, own)
}

// record returns what the trace says of this run. The pointer is good until the next sandbox starts.
func (r *sandboxRun) record() *trace.Run { return &r.trace.Runs[r.index] }

// enter puts what happens from now on down to a phase, and to a call unless that is zero.
func (r *sandboxRun) enter(phase trace.Phase, call int) {
	r.box.Enter(trace.Moment{Run: r.index, Phase: phase, Call: call})
}

func (r *sandboxRun) ended() bool {
	select {
	case <-r.box.Ended():
		return true
	default:
		return false
	}
}

// close destroys the sandbox. It returns the files that were written in it.
func (r *sandboxRun) close() map[string][]byte {
	r.box.Kill()
	written := r.readWritten()
	r.box.Destroy()
	r.network.Close()
	run := r.record()
	run.Ending = r.box.Close()
	run.Stderr = strings.Join(safetext.LastLines(withoutStack(r.box.Stderr()), 60), "\n")
	if run.Ending.HitLimit() {
		r.addGap(reports.GapCutShort,
			"the server %s in the %s pass\n  next: if it really needs more, raise that limit in the policy",
			run.Ending, run.Scenario)
	}
	return written
}

// stackFrame matches the lines of a stack trace: Node's "    at main (index.js:3:9)" and its
// version, a row of carets, and Python's `  File "app.py", line 3` with the code below it.
var stackFrame = regexp.MustCompile(`(?m)^(\s+at .*|Node\.js v.*|[ |]*[~^]+\s*|[ |]+File ".*\n[ |]+ {2}.*)$`)

// withoutStack removes stack traces from output, so that a few quoted lines have room for the error itself.
func withoutStack(output string) string { return stackFrame.ReplaceAllString(output, "") }

// lastOutput returns what a server printed before it failed.
func lastOutput(run trace.Run) string {
	return strings.Join(append(slices.Clone(run.Noise), run.Stderr), "\n")
}
