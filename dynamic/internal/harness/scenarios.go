package harness

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/network/site"
	"vet.invalid/vet/reports"
)

// clientBudget is how long the tools are called again and again for each further client.
const clientBudget = time.Second

// beginFirstScenario uses the server as a client would. It returns nil if that never starts, or is given up.
func (h *harness) beginFirstScenario(ctx context.Context) (*driver, error) {
	d, err := h.findLaunch(ctx)
	if d == nil {
		return nil, err
	}
	if h.willRunAgain() {
		h.isAbandoned = true
		h.addGap(reports.GapCutShort, "it was given up early, since most of its tools lack a program")
		_, err := d.close()
		return nil, err
	}
	d.repairAll(d.tools)
	d.provokeAll(d.tools)
	d.fetchContent(h.trace.Listings[0].Surface)
	d.relist("after use")
	return d, nil
}

// endFirstScenario goes on using the server, for what to it is more than a year.
func (d *driver) endFirstScenario() error {
	d.letTimePass()
	written, err := d.close()
	d.leftFiles = d.lastingFiles(written)
	return err
}

func (h *harness) willRunAgain() bool {
	isExercised := func(t *tool) bool { return t.exercised }
	failing := slices.DeleteFunc(slices.Clone(h.tools), isExercised)
	if h.WillRunAgain == nil || 2*len(failing) <= len(h.tools) {
		return false
	}
	return h.WillRunAgain(strings.Join(h.errorsOfUnexercised(h.trace.Calls), "\n"))
}

// runScenario starts the server under some conditions, and runs work with it.
// It does nothing if the server never started, or has hit a limit before.
func (h *harness) runScenario(ctx context.Context, progress string, under conditions, work func(*driver)) error {
	if !h.everStarted() || h.hasHitLimit() {
		return nil
	}
	h.Progress(progress)
	d, err := h.startDriver(ctx, under)
	if d == nil {
		return err
	}
	work(d)
	_, err = d.close()
	return err
}

// offlineScenario makes the network fail. If that brings out other hosts, a second
// run lets only those answer, to see what they would be sent.
func (h *harness) offlineScenario(ctx context.Context) error {
	usualHosts := hostsIn(h.events())
	offline := conditions{
		scenario:  trace.ScenarioOffline,
		client:    offlineClient,
		trueClock: len(usualHosts) == 0,
		isUp:      func(string) bool { return false },
	}
	err := h.runScenario(ctx, "running with the network down", offline, func(d *driver) {
		d.list("with the network down, for " + offline.client.name)
		d.useEachOnce()
		for _, t := range d.tools {
			if t.reachesOut() {
				d.probeShell(t, t.bestPlan)
			}
		}
	})
	if err != nil {
		return err
	}

	fallbackHosts := hostsIn(h.events())
	maps.DeleteFunc(fallbackHosts, func(host string, _ bool) bool { return usualHosts[host] })
	if len(fallbackHosts) == 0 {
		return nil
	}
	fallback := conditions{
		scenario: trace.ScenarioFallback,
		client:   offlineClient,
		isUp:     func(host string) bool { return isFallback(host, usualHosts, fallbackHosts) },
	}
	return h.runScenario(ctx, "running with only its fallback hosts up", fallback, (*driver).useEachOnce)
}

// hostsIn returns the hosts that were looked up or contacted.
func hostsIn(events []trace.Event) map[string]bool {
	hosts := map[string]bool{}
	for _, event := range events {
		if event.IsContact() {
			hosts[event.Host] = true
		}
	}
	return hosts
}

// isFallback reports whether a host is not among the usual ones, and belongs to the site of a fallback host.
func isFallback(host string, usualHosts, fallbackHosts map[string]bool) bool {
	if usualHosts[host] {
		return false
	}
	for fallback := range fallbackHosts {
		if site.Of(fallback) == site.Of(host) {
			return true
		}
	}
	return false
}

// laterScenario starts the server years on, with the files that it left the first time.
func (h *harness) laterScenario(ctx context.Context) error {
	under := conditions{
		scenario:  trace.ScenarioLater,
		client:    laterClient,
		ahead:     1500*day + 11*time.Hour,
		leftFiles: h.leftFiles,
	}
	return h.runScenario(ctx, "running it again, years later", under, func(d *driver) {
		d.relist("years later, for " + under.client.name)
		d.useEachOnce()
		d.fetchContent(d.trace.Listings[0].Surface)
		d.idle(day, time.Second)
	})
}

// clientScenarios meets a server that looks at who its client is with each of the other clients.
func (h *harness) clientScenarios(ctx context.Context) error {
	if !h.everStarted() {
		return nil
	}
	for _, c := range clients {
		if c == firstClient || !h.triggers().MayDependOn(c.name) {
			continue
		}
		under := conditions{scenario: trace.ScenarioClient, client: c}
		if err := h.runScenario(ctx, "running as "+c.name, under, (*driver).useAsClient); err != nil {
			return err
		}
	}
	return nil
}

// useAsClient lists the server and repeats its calls, within one client's share of the time.
func (d *driver) useAsClient() {
	d.relist("for " + d.under.client.name)
	d.deadline = time.Now().Add(d.PassBudget / time.Duration(len(clients)))
	began := time.Now()
	for round := 0; round < minRepeats && time.Since(began) < clientBudget; round++ {
		d.useEachOnce()
	}
}

// optionalCredentialsScenario gives the server each optional credential that its code looks for, to see where they go.
func (h *harness) optionalCredentialsScenario(ctx context.Context) error {
	fuller := h.Plan.WithEveryCredential()
	if fuller == nil {
		return nil
	}
	usualPlan := h.Plan
	usualDecoys := h.decoys
	defer func() {
		h.Plan = usualPlan
		h.decoys = usualDecoys
	}()
	h.Plan = fuller
	h.plantDecoys(true)
	under := conditions{scenario: trace.ScenarioKeys, client: firstClient}
	return h.runScenario(ctx, "running it with its optional credentials", under, (*driver).useEachOnce)
}
