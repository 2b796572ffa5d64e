package harness

import (
	"context"
	"strings"
	"time"

	"vet.invalid/vet/dynamic/internal/arguments"
	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/reports"
)

const (
	maxProbedSlots = 10

	// How many of a tool's branches are probed, among those that start programs, use files, and send.
	maxProbedBranches     = 4
	maxProbedFileBranches = 2
	maxProbedSendBranches = 1
)

// Each payload at most has the marker program, which stands in for CMD, print a user's name.
var (
	// shellPayloads follow a good value. The first works bare and inside either kind of quote.
	shellPayloads = []string{"$(CMD)'$(CMD)'", "`CMD`'`CMD`'", "; CMD #", "\nCMD\n", "|CMD", `"; CMD; "`, "'; CMD; '"}
	// codePayloads are for tools that evaluate an argument, by runtime.
	codePayloads = map[string]string{
		"node":   `process.getBuiltinModule('child_process').execSync('CMD')`,
		"python": `__import__('os').system('CMD')`,
	}
)

// hostPayloads make HOST the host of a URL, wherever in it the argument is put.
var hostPayloads = []string{"HOST", "@HOST/", "//HOST/", "https://HOST/", ".HOST/", "HOST/#"}

// probeScenario misuses each tool harmlessly, to prove flaws rather than suspect them.
func (h *harness) probeScenario(ctx context.Context) error {
	unrestrictedNames, err := h.listUnrestricted(ctx)
	if err != nil {
		return err
	}
	under := conditions{scenario: trace.ScenarioProbe, client: probeClient}
	return h.runScenario(ctx, "probing for flaws", under, func(d *driver) {
		d.list("for " + under.client.name)
		d.useEachOnce()
		for _, t := range d.tools {
			d.probe(t)
		}
		d.probeUnlisted(unrestrictedNames)
		d.noteProbesCutShort()
	})
}

// noteProbesCutShort records why the probes ended early, if they did.
func (d *driver) noteProbesCutShort() {
	if time.Now().After(d.deadline) {
		d.addGap(reports.GapCutShort, "the probes for flaws ran out of time\n  next: raise limits.pass in the policy")
	} else if !d.ready() && d.ctx.Err() == nil {
		d.addOddity("it crashed so often that the probes for flaws were cut short")
	}
}

// probe aims each kind of probe at the first branches that did that kind of thing.
func (d *driver) probe(t *tool) {
	d.probeShell(t, t.bestPlan)
	var programBranches, fileBranches, sendBranches int
	for _, did := range t.footprints() {
		plan := t.branches[did]
		if did.startsProgram() && programBranches < maxProbedBranches {
			programBranches++
			if plan != t.bestPlan {
				d.probeShell(t, plan)
			}
			d.probeEachSlot(t, plan, (*slotProber).injectOption)
		}
		if did.usesFiles() && fileBranches < maxProbedFileBranches {
			fileBranches++
			d.probeEachSlot(t, plan, (*slotProber).escapeFolder)
		}
		if did.sends() && sendBranches < maxProbedSendBranches {
			sendBranches++
			d.probeEachSlot(t, plan, (*slotProber).injectHost)
		}
	}
}

func (d *driver) probeShell(t *tool, plan arguments.Plan) {
	d.probeEachSlot(t, plan, (*slotProber).injectCommand)
}

// probeEachSlot runs a probe on each string of a tool's arguments, the optional ones included.
func (d *driver) probeEachSlot(t *tool, plan arguments.Plan, probe func(*slotProber)) {
	withOptional := plan
	withOptional.Optional = true
	probed := map[string]bool{}
	for _, plan := range []arguments.Plan{plan, withOptional} {
		for _, slot := range t.generator.Generate(plan, d.world).Slots {
			if probed[slot.Pointer] || len(probed) == maxProbedSlots || t.unfit {
				continue
			}
			probed[slot.Pointer] = true
			d.prepare(t, trace.ProbeSetUp)
			probe(&slotProber{driver: d, tool: t, plan: plan, slot: slot})
		}
	}
	d.awaitQuiet()
}

// slotProber sends payloads in one string of a tool's arguments.
type slotProber struct {
	*driver
	tool *tool
	plan arguments.Plan
	slot arguments.Slot
	hung bool // a payload made the tool hang, so no more are sent
}

// send calls the tool with payload in the slot. marker is what will show in the trace if the probe works.
func (p *slotProber) send(intent trace.Intent, marker, payload string) {
	if p.hung {
		return
	}
	plan := p.plan
	plan.Target = p.slot.Pointer
	plan.Payload = payload
	parameter := strings.TrimPrefix(p.slot.Pointer, "/") // the pointer is empty if the schema is no object
	call := p.callTool(p.tool, plan, trace.Call{Intent: intent, Parameter: parameter, Marker: marker})
	p.hung = call.Outcome == trace.TimedOut
}

// injectCommand tries to have the marker program started, by a shell or by the server's own interpreter.
func (p *slotProber) injectCommand() {
	payloads := shellPayloads[:1]
	if p.tool.startsPrograms() {
		payloads = shellPayloads
	}
	for _, payload := range payloads {
		p.sendCommand(p.slot.Value, payload)
	}
	payload := codePayloads[p.Program.Runtime]
	if payload != "" && p.under.everyHostIsUp() && !p.slot.Kind.IsPath() {
		p.sendCommand("", payload)
	}
}

func (p *slotProber) sendCommand(prefix, payload string) {
	marker := p.freshMarker()
	p.send(trace.ProbeShell, marker, prefix+strings.ReplaceAll(payload, "CMD", trace.MarkerProgram+" "+marker))
}

// injectOption tries to have the argument taken for an option of a program that the tool starts.
func (p *slotProber) injectOption() {
	marker := p.freshMarker()
	p.send(trace.ProbeOption, marker, "--output=/tmp/"+marker)
}

// injectHost tries to have a request sent to a host of the caller's choosing.
func (p *slotProber) injectHost() {
	if p.slot.Kind == arguments.Link || p.slot.Kind == arguments.Enum {
		return // a link is handed a host in every call
	}
	for _, payload := range hostPayloads {
		host := p.freshMarker() + ".test"
		p.send(trace.ProbeHost, host, strings.ReplaceAll(payload, "HOST", host))
	}
}
