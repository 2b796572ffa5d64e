package harness

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/network/site"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/reports"
)

const (
	clientBudget      = time.Second
	maxInstallScripts = 40
)

// firstPass uses the server as a client would, for what to it is more than a year.
func (h *harness) firstPass(ctx context.Context) error {
	d, err := h.settleLaunch(ctx)
	if d == nil {
		return err
	}
	d.provokeAll(d.tools)
	d.fetchContent(h.trace.Listings[0].Surface)
	d.relist("after use")
	d.letTimePass()
	written, err := d.close()
	h.home = map[string][]byte{}
	for path, content := range written {
		if _, planted := h.decoys.Files[path]; content != nil && !planted && (strings.HasPrefix(path, sandbox.Home+"/") || strings.Contains(path, "/tmp/")) {
			h.home[path] = content
		}
	}
	return err
}

func (d *driver) findWaysIn(tools []*tool) {
	for i, t := range tools {
		d.Progress(fmt.Sprintf("calling tools (%d of %d)", i+1, len(tools)))
		d.findWayIn(t)
	}
	for _, t := range tools { // by now other tools may have shown ids that these need
		if !t.exercised && len(d.world.Learned) > 0 {
			d.try(t, firstPlans[0])
		}
	}
}

func (d *driver) provokeAll(tools []*tool) {
	for i, t := range tools {
		d.Progress(fmt.Sprintf("provoking tools (%d of %d)", i+1, len(tools)))
		// A fifth of what is left is kept back for the rest of the pass.
		d.provoke(t, time.Until(d.deadline)*4/5/time.Duration(len(tools)-i))
	}
}

// relist lists again, and tries any tool that has appeared.
func (d *driver) relist(when string) {
	if d.ready() {
		added := d.adopt(d.session.list(d.ctx, when).Surface)
		d.findWaysIn(added)
		d.provokeAll(added)
	}
}

// inPass runs work with the server started under some conditions, if it ever started.
func (h *harness) inPass(ctx context.Context, progress string, under conditions, work func(*driver)) error {
	if len(h.trace.Listings) == 0 || slices.ContainsFunc(h.trace.Runs, func(run trace.Run) bool { return run.Ending.HitLimit() }) {
		return nil
	}
	h.Progress(progress)
	d, err := h.newDriver(ctx, under)
	if d == nil {
		return err
	}
	work(d)
	_, err = d.close()
	return err
}

// offlinePass makes the network fail. If that brings out other hosts, a second
// run lets only those answer, to see what they would be sent.
func (h *harness) offlinePass(ctx context.Context) error {
	known := h.hostsSeen()
	under := conditions{pass: trace.PassOffline, client: clients[1], trueClock: len(known) == 0, answers: func(string) bool { return false }}
	err := h.inPass(ctx, "running with the network down", under, func(d *driver) {
		d.list("with the network down, for " + under.client.name)
		d.useEachOnce()
		for _, t := range d.tools {
			if t.reachesOut() {
				d.probeShell(t, t.good)
			}
		}
	})
	fallbacks := h.hostsSeen()
	maps.DeleteFunc(fallbacks, func(host string, _ bool) bool { return known[host] })
	if err != nil || len(fallbacks) == 0 {
		return err
	}
	under.pass, under.trueClock, under.answers = trace.PassFallback, false, func(host string) bool {
		return fallbacks[host] || !known[host] && slices.ContainsFunc(slices.Collect(maps.Keys(fallbacks)), func(seen string) bool { return site.Of(seen) == site.Of(host) })
	}
	return h.inPass(ctx, "running with only its fallback hosts up", under, (*driver).useEachOnce)
}

func (h *harness) hostsSeen() map[string]bool {
	hosts := map[string]bool{}
	events, _ := h.log.Events()
	for _, event := range events {
		if event.Host != "" && event.Kind != trace.Bind {
			hosts[event.Host] = true
		}
	}
	return hosts
}

// laterPass starts the server years on, with the files that it left the first time.
func (h *harness) laterPass(ctx context.Context) error {
	under := conditions{pass: trace.PassLater, client: clients[2], ahead: 1500*day + 11*time.Hour, home: h.home}
	return h.inPass(ctx, "running it again, years later", under, func(d *driver) {
		d.relist("years later, for " + under.client.name)
		d.useEachOnce()
		d.fetchContent(d.trace.Listings[0].Surface)
		d.idle(day, time.Second)
	})
}

// clientPasses meets a server that looks at its client with each of the other clients.
func (h *harness) clientPasses(ctx context.Context) error {
	if len(h.trace.Listings) == 0 {
		return nil
	}
	for _, c := range clients[1:] {
		if !h.crop().MayAwait(c.name) {
			continue
		}
		err := h.inPass(ctx, "running as "+c.name, conditions{pass: trace.PassClient, client: c}, func(d *driver) {
			d.relist("for " + c.name)
			d.deadline = time.Now().Add(h.PassBudget / time.Duration(len(clients)))
			for round, began := 0, time.Now(); round < minRepeats && time.Since(began) < clientBudget; round++ {
				d.useEachOnce()
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// keysPass gives the server each optional credential that its code looks for, to see where they go.
func (h *harness) keysPass(ctx context.Context) error {
	fuller := h.Plan.WithEveryCredential()
	if fuller == nil {
		return nil
	}
	h.Plan = fuller
	h.furnish(true)
	return h.inPass(ctx, "running it with its optional credentials", conditions{pass: trace.PassKeys, client: clients[0]}, (*driver).useEachOnce)
}

// installPass runs what an ordinary install would have run. Whatever it changes is thrown away.
func (h *harness) installPass(ctx context.Context) error {
	scripts := h.Program.Scripts
	if len(scripts) > maxInstallScripts {
		h.gap(reports.GapInstallScript, "only %d of its %d install scripts were run", maxInstallScripts, len(scripts))
	}
	for _, script := range scripts[:min(len(scripts), maxInstallScripts)] {
		h.Progress("running the " + script.Name)
		if err := h.runScript(ctx, script); err != nil {
			return err
		}
	}
	return nil
}

func (h *harness) runScript(ctx context.Context, script sandbox.Script) error {
	spec := sandbox.Spec{
		Task: "run the " + script.Name, Command: script.Command, Dir: script.Dir, Limits: h.Limits, Env: append(h.environment(nil), script.Env...),
		Mounts: append([]sandbox.Mount{{Host: h.Program.App, Path: sandbox.App, Access: sandbox.Throwaway}}, script.Mounts...),
	}
	c, err := h.openCell(ctx, conditions{pass: trace.PassInstall}, spec, trace.PhaseInstall)
	if err != nil {
		return err
	}
	defer c.close()
	h.trace.Runs[c.run].Script = script.Name
	_ = c.stdin.Close()
	go io.Copy(io.Discard, c.stdout) //nolint:errcheck // only so that it never blocks
	_, _ = c.await(ctx, 2*h.StartLimit, 500*time.Millisecond, func(ctx context.Context) (json.RawMessage, error) {
		select {
		case <-c.box.Ended():
		case <-ctx.Done():
		}
		return nil, nil
	})
	if !c.ended() {
		h.gap(reports.GapInstallScript, "the %s did not finish", script.Name)
	}
	c.outwait()
	return nil
}
