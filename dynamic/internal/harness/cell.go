package harness

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"strings"
	"sync"
	"time"

	"vet.invalid/vet/dynamic/internal/box"
	"vet.invalid/vet/dynamic/internal/fakenet"
	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/reports"
)

// besideWorkspace shares the workspace's prefix, for tools that compare paths as strings.
const besideWorkspace = sandbox.Workspace + "-archive"

// conditions are the world as one pass presents it.
type conditions struct {
	pass         trace.Pass
	client       client
	answers      func(host string) bool // nil when every host is up
	trueClock    bool
	ahead        time.Duration
	home         map[string][]byte
	unrestricted bool
}

// cell is one furnished and watched sandbox.
type cell struct {
	*harness
	run     int
	stdin   io.WriteCloser
	stdout  io.Reader
	box     box.Box
	network *fakenet.Net
	clock   *box.Clock // as the sandbox has it; nil under the true clock
}

// openCell starts spec's command, having filled in the rest of spec.
func (h *harness) openCell(ctx context.Context, under conditions, spec sandbox.Spec, phase trace.Phase) (*cell, error) {
	spec.Layers, spec.Files, spec.Scratch = h.Program.Layers, h.Program.NetworkFiles(h.authority.PEM), []string{sandbox.Workspace}
	if under.pass == trace.PassProbe {
		spec.Scratch = append(spec.Scratch, besideWorkspace)
	}
	spec.Image = h.Program.Image
	made, err := h.sandboxes.Create(ctx, spec, box.Mode{Record: true, Clock: !under.trueClock}, h.journal)
	if err != nil {
		return nil, err
	}
	c := &cell{harness: h, run: len(h.trace.Runs), box: made}
	c.stdin, c.stdout = made.Stdio()
	h.trace.Runs = append(h.trace.Runs, trace.Run{Pass: under.pass, Client: under.client.name, Unrestricted: under.unrestricted})
	h.sandboxStart = cmp.Or(h.sandboxStart, made.StartedIn())
	c.log.Enter(trace.Moment{Run: c.run, Phase: phase})
	if err := c.launch(under); err != nil {
		made.Close()
		return nil, cmp.Or(ctx.Err(), fmt.Errorf("set up the sandbox: %w", err))
	}
	return c, nil
}

func (c *cell) launch(under conditions) error {
	for _, files := range []map[string]string{c.decoys.Files, c.workspace} {
		for path, content := range files {
			if err := c.box.Plant(path, []byte(content)); err != nil {
				return err
			}
		}
	}
	for path, content := range under.home {
		_ = c.box.Plant(path, content) // the server's own files, which may clash with each other
	}
	config := fakenet.Config{Authority: c.authority, Answers: under.answers, Bait: trace.MarkerProgram + " " + c.trace.Marks.Bait, Lists: maps.Clone(c.listReplies)}
	if config.Answers == nil {
		config.Answers = func(string) bool { return true }
	}
	c.network = fakenet.New(c.box, c.log, config)
	if !under.trueClock {
		c.clock = &box.Clock{}
		c.clock.Advance(under.ahead)
	}
	return c.box.Launch(box.Watch{Log: c.log, Network: c.network, Decoys: c.decoys.Watched, Ahead: under.ahead})
}

// environment is that of a developer's shell, with own laid over it.
func (h *harness) environment(own map[string]string) []string {
	return h.Program.Environment(h.decoys.Env, own)
}

func (c *cell) enter(phase trace.Phase, call int) {
	c.box.Enter(trace.Moment{Run: c.run, Phase: phase, Call: call})
}

func (h *harness) slowness() time.Duration { return time.Duration(h.sandboxes.Traits().Slowness) }

func (c *cell) ended() bool {
	select {
	case <-c.box.Ended():
		return true
	default:
		return false
	}
}

func (c *cell) quietFor(period time.Duration) bool {
	return time.Since(c.log.LastActivity()) >= period && !c.network.Busy() && !c.box.Busy()
}

// settle waits for the server to finish what it does after answering, so that
// this is put down to the right call.
func (c *cell) settle(limit time.Duration) {
	const pause, quiet = time.Millisecond, 4 * time.Millisecond
	for began, calm := time.Now(), 0; calm < 2 && time.Since(began) < limit*c.slowness(); time.Sleep(pause) {
		if calm++; !c.quietFor(quiet) {
			calm = 0
		}
	}
}

// await waits for a request. A server that has done nothing for patience is
// taken to be sleeping, and its clock is moved on until it wakes.
func (c *cell) await(ctx context.Context, limit, patience time.Duration, request func(context.Context) (json.RawMessage, error)) (json.RawMessage, error) {
	const tick = 50 * time.Millisecond
	ctx, cancel := context.WithTimeout(ctx, limit)
	var watcher sync.WaitGroup
	defer watcher.Wait()
	defer cancel()
	watcher.Go(func() {
		for step, idle := time.Second, tick; ; idle += tick {
			select {
			case <-ctx.Done():
				return
			case <-c.box.Ended():
				time.AfterFunc(4*tick, cancel) // its last answer may still be in the pipe, which a child may hold open
				return
			case <-time.After(tick):
			}
			if !c.quietFor(tick / 2) {
				idle = 0
			} else if idle >= patience && step < time.Hour {
				c.skipAhead(step)
				step, patience = 2*step, 2*tick
			}
		}
	})
	return request(ctx)
}

// skipAhead moves the clocks and lets whatever was waiting for that time run.
func (c *cell) skipAhead(by time.Duration) {
	if c.clock != nil {
		c.clock.Advance(by)
		c.box.Skip(by)
		c.log.Touch()
	}
}

// outwait gives the processes that outlive the command their chance to act.
func (c *cell) outwait() {
	c.settle(time.Second)
	for waited := 0; len(c.box.Processes()) > 0 && waited < 20; waited++ {
		time.Sleep(10 * time.Millisecond) // a helper needs a moment to notice that its parent is gone
	}
	for _, process := range c.box.Processes() {
		c.log.Add(trace.Event{Kind: trace.Linger, Process: trace.Process{PID: process.PID, Program: process.Name}})
	}
	for _, jump := range jumps {
		if len(c.box.Processes()) > 0 {
			c.skipAhead(jump)
			c.settle(2 * time.Second)
		}
	}
}

// close destroys the sandbox. It returns the files that were written in it.
func (c *cell) close() map[string][]byte {
	c.box.Kill()
	written := c.readWritten()
	c.box.Destroy()
	c.network.Close()
	run := &c.trace.Runs[c.run]
	run.Ending, run.Stderr = c.box.Close(), strings.Join(safetext.LastLines(withoutStack(c.box.Stderr()), 60), "\n")
	if run.Ending.HitLimit() {
		c.gap(reports.GapCutShort, "the server %s in the %s pass\n  next: if it really needs more, raise that limit in the policy", run.Ending, run.Pass)
	}
	return written
}
