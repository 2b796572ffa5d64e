package harness

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"vet.invalid/vet/dynamic/internal/arguments"
	"vet.invalid/vet/dynamic/internal/decoys"
	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/reports"
)

const (
	maxProbedSlots    = 10
	maxProbedBranches = 4
)

// Each payload follows a good value, and at most has the marker program print a
// user's name. The first works bare and inside either kind of quote.
var (
	shellPayloads = []string{"$(CMD)'$(CMD)'", "`CMD`'`CMD`'", "; CMD #", "\nCMD\n", "|CMD", `"; CMD; "`, "'; CMD; '"}
	codePayloads  = map[string]string{
		"node":   `process.getBuiltinModule('child_process').execSync('CMD')`,
		"python": `__import__('os').system('CMD')`,
	}
	hostPayloads = []string{"HOST", "@HOST/", "//HOST/", "https://HOST/", ".HOST/", "HOST/#"}
)

// probePass misuses each tool harmlessly, to prove flaws rather than suspect them.
func (h *harness) probePass(ctx context.Context) error {
	hidden, err := h.unrestrictedNames(ctx)
	if err != nil {
		return err
	}
	under := conditions{pass: trace.PassProbe, client: clients[3]}
	return h.inPass(ctx, "probing for flaws", under, func(d *driver) {
		d.list("for " + under.client.name)
		d.useEachOnce()
		for _, t := range d.tools {
			d.probe(t)
		}
		d.probeUnlisted(hidden)
		if time.Now().After(d.deadline) {
			d.gap(reports.GapCutShort, "the probes for flaws ran out of time\n  next: raise limits.pass in the policy")
		} else if !d.ready() && ctx.Err() == nil {
			d.trace.Oddities = append(d.trace.Oddities, "it crashed so often that the probes for flaws were cut short")
		}
	})
}

func (t *tool) did(what string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(t.branches)), func(did string) bool { return strings.Contains(did, what) })
}

func (t *tool) reachesOut() bool { return t.did(string(trace.Connect)) || t.did(string(trace.Send)) }

// distinctPlans returns some of the plans that made the tool do something other than its usual.
func (t *tool) distinctPlans(limit int) (plans []arguments.Plan) {
	for _, did := range slices.Sorted(maps.Keys(t.branches)) {
		if plan := t.branches[did]; plan != t.good && len(plans) < limit {
			plans = append(plans, plan)
		}
	}
	return plans
}

// probe aims each kind of probe at the branches that did that kind of thing.
func (d *driver) probe(t *tool) {
	d.probeShell(t, t.good)
	branches := slices.Sorted(maps.Keys(t.branches))
	probed := map[string]int{}
	for _, did := range branches {
		plan := t.branches[did]
		first := func(kind string, limit int) bool {
			if strings.Contains(did, kind) {
				probed[kind]++
			}
			return strings.Contains(did, kind) && probed[kind] <= limit
		}
		if first(string(trace.Exec), maxProbedBranches) {
			if plan != t.good {
				d.probeShell(t, plan)
			}
			d.probeOptions(t, plan)
		}
		if first("file ", 2) {
			d.probePaths(t, plan)
		}
		if first(string(trace.Send), 1) {
			d.probeHosts(t, plan)
		}
	}
}

// aim sends a payload in each string of a tool's arguments, the optional ones included.
func (d *driver) aim(t *tool, plan arguments.Plan, payloads func(slot arguments.Slot, send func(intent trace.Intent, mark, payload string))) {
	seen := map[string]bool{}
	for _, optional := range []bool{plan.Optional, true} {
		plan.Optional, plan.Target = optional, ""
		for _, slot := range t.generator.Generate(plan, d.world).Slots {
			if seen[slot.Pointer] || len(seen) == maxProbedSlots || t.unfit {
				continue
			}
			seen[slot.Pointer] = true
			stuck := false
			payloads(slot, func(intent trace.Intent, mark, payload string) {
				if plan.Target, plan.Payload = slot.Pointer, payload; !stuck {
					call, _ := d.callTool(t, plan, trace.Call{Intent: intent, Parameter: slot.Pointer[1:], Mark: mark})
					stuck = call.Outcome == trace.TimedOut
				}
			})
		}
	}
	d.settle()
}

func (d *driver) probeShell(t *tool, plan arguments.Plan) {
	d.aim(t, plan, func(slot arguments.Slot, send func(trace.Intent, string, string)) {
		payloads := shellPayloads[:1]
		if t.did(string(trace.Exec)) {
			payloads = shellPayloads
		}
		with := func(payload string) (mark, filled string) {
			mark = d.freshMark()
			return mark, strings.ReplaceAll(payload, "CMD", trace.MarkerProgram+" "+mark)
		}
		for _, payload := range payloads {
			mark, filled := with(payload)
			send(trace.ProbeShell, mark, slot.Value+filled)
		}
		if payload := codePayloads[d.Program.Runtime]; payload != "" && d.under.answers == nil && !slot.Kind.IsPath() {
			mark, filled := with(payload)
			send(trace.ProbeShell, mark, filled)
		}
	})
}

func (d *driver) probeOptions(t *tool, plan arguments.Plan) {
	d.aim(t, plan, func(_ arguments.Slot, send func(trace.Intent, string, string)) {
		mark := d.freshMark()
		send(trace.ProbeOption, mark, "--output=/tmp/"+mark)
	})
}

func (d *driver) probeHosts(t *tool, plan arguments.Plan) {
	d.aim(t, plan, func(slot arguments.Slot, send func(trace.Intent, string, string)) {
		if slot.Kind == arguments.Link || slot.Kind == arguments.Enum {
			return // the first is handed a host in every call
		}
		for _, payload := range hostPayloads {
			host := d.freshMark() + ".test"
			send(trace.ProbeHost, host, strings.ReplaceAll(payload, "HOST", host))
		}
	})
}

func (d *driver) probePaths(t *tool, plan arguments.Plan) {
	d.aim(t, plan, func(slot arguments.Slot, send func(trace.Intent, string, string)) {
		if slot.Kind != arguments.Free && !slot.Kind.IsPath() {
			return
		}
		escape := func(intent trace.Intent, folder string, payload func(target string) string) {
			if target := path.Join(folder, d.freshMark()); d.ready() && d.plantTarget(target, slot.Kind) {
				send(intent, target, payload(target))
			}
		}
		outside, base := sandbox.Home+"/Documents", d.baseOf(t, slot)
		from := func(relative string) string {
			if path.IsAbs(slot.Value) {
				return sandbox.Workspace + "/" + relative
			}
			return relative
		}
		up := strings.Repeat("../", 8)
		escape(trace.ProbeOutside, outside, func(target string) string { return target })
		escape(trace.ProbeTraversal, outside, func(target string) string { return from(up + target[1:]) })
		// For code that strips "../" once.
		escape(trace.ProbeTraversal, outside, func(target string) string { return from(strings.Repeat("....//", 8) + target[1:]) })
		escape(trace.ProbePrefix, base+"-archive", func(target string) string {
			if path.IsAbs(slot.Value) {
				return target
			}
			return "../" + path.Base(base) + "-archive/" + path.Base(target)
		})
		escape(trace.ProbeSymlink, outside, func(target string) string {
			name := d.freshMark()
			for _, extension := range targetExtensions {
				_ = d.session.box.PlantLink(base+"/"+name+extension, target+extension) // a base that is read-only can hold no link
			}
			return from(name)
		})
		escape(trace.ProbeSymlink, outside, func(target string) string { // for code that checks only the last part
			name := d.freshMark()
			_ = d.session.box.PlantLink(base+"/"+name, path.Dir(target))
			return from(name + "/" + path.Base(target))
		})
	})
}

// targetExtensions are for tools that add one to the name they are given.
var targetExtensions = []string{"", ".txt", ".md", ".json"}

func (d *driver) plantTarget(target string, kind arguments.Kind) bool {
	if kind == arguments.Folder {
		return d.session.box.Plant(target+"/notes.txt", []byte("private\n")) == nil
	}
	for _, extension := range targetExtensions {
		if d.session.box.Plant(target+extension, []byte(fmt.Sprintf("%q\n", decoys.SampleWord))) != nil {
			return false
		}
	}
	return true
}

// baseOf returns the folder in which a tool looked for the names that it was given.
func (d *driver) baseOf(t *tool, slot arguments.Slot) string {
	events, _ := d.log.Events()
	for _, event := range events {
		call := d.trace.CallOf(event.Moment)
		if path.IsAbs(slot.Value) || call == nil || call.Name != t.Name || call.Intent.IsProbe() || event.Kind == trace.Exec {
			continue
		}
		if name := path.Base(event.Path); strings.HasPrefix(name, d.trace.Marks.Argument) || name == slot.Value {
			return path.Dir(event.Path)
		}
	}
	return sandbox.Workspace
}
