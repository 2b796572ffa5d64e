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

// beginFirstScenario finds out how to start the server and call its tools.
// It returns nil if the server never starts, or is given up.
func (h *harness) beginFirstScenario(ctx context.Context) (*driver, error) {
	d, err := h.findLaunch(ctx)
	if d == nil {
		return nil, err
	}
	if d.willRunAgain() {
		return nil, d.abandon()
	}
	if h.Listed != nil {
		h.Listed(h.trace.Listings[0].Surface)
	}
	d.repairAll(d.tools)
	if d.willRunAgain() { // a tool may miss its program only once it has good arguments
		return nil, d.abandon()
	}
	return d, nil
}

func (d *driver) willRunAgain() bool {
	if d.WillRunAgain == nil {
		return false
	}
	printed, replied := d.trace.Complaints()
	return d.WillRunAgain(strings.Join([]string{printed, d.logged(), replied}, "\n"))
}

func (d *driver) abandon() error {
	d.isAbandoned = true
	d.addGap(reports.GapCutShort, "it was given up early, since it lacks a program")
	_, err := d.close()
	return err
}

// provokeAndRead takes each tool through its paces, and reads all else that the server offers.
func (d *driver) provokeAndRead() {
	d.provokeAll(d.tools)
	d.fetchContent(d.trace.Listings[0].Surface)
	d.relist("after use")
	d.contactsHosts = len(d.hostsIn(trace.ScenarioFirst)) > 0
}

// endBriefly is the rest of a brief run: the tools are provoked today, and called once more a year later.
func (d *driver) endBriefly() error {
	d.provokeAndRead()
	d.idle(overAYear, 3*time.Second)
	d.useEachOnce()
	d.relist("a year later")
	_, err := d.close()
	return err
}

// endFirstScenario goes on using the server, for what to it is more than a year.
func (d *driver) endFirstScenario() error {
	d.letTimePass()
	written, err := d.close()
	d.leftFiles = d.lastingFiles(written)
	return err
}

// runScenario starts the server under some conditions, and runs work with it.
// It does nothing if the server never started, or has hit a limit under such conditions.
func (h *harness) runScenario(ctx context.Context, progress string, under conditions, work func(*driver)) error {
	if !h.everStarted() || h.isBarredByLimit(under.scenario) {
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

// offlineScenario makes the network fail.
func (h *harness) offlineScenario(ctx context.Context) error {
	offline := conditions{
		scenario:  trace.ScenarioOffline,
		client:    offlineClient,
		trueClock: !h.contactsHosts,
		isUp:      func(string) bool { return false },
	}
	return h.runScenario(ctx, "running with the network down", offline, func(d *driver) {
		d.list("with the network down, for " + offline.client.name)
		d.useEachOnce()
		for _, t := range d.tools {
			if t.reachesOut() {
				d.probeShell(t, t.bestPlan)
			}
		}
	})
}

// fallbackScenario lets only those hosts answer that the failing network brought out, to see what they would be sent.
func (h *harness) fallbackScenario(ctx context.Context) error {
	usualHosts := h.hostsIn(trace.ScenarioFirst, trace.ScenarioInstall)
	fallbackHosts := h.hostsIn(trace.ScenarioOffline)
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

// hostsIn returns the hosts that were looked up or contacted in some scenarios.
func (h *harness) hostsIn(scenarios ...trace.Scenario) map[string]bool {
	hosts := map[string]bool{}
	for _, event := range h.events() {
		if event.IsContact() && slices.Contains(scenarios, h.trace.Runs[event.Run].Scenario) {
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
