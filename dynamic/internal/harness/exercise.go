package harness

import (
	"fmt"

	"vet.invalid/vet/dynamic/internal/arguments"
	"vet.invalid/vet/dynamic/internal/trace"
)

const (
	maxCorrections = 6 // how often a tool's errors may add to its schema
	maxFailures    = 3 // how often a tool may hang or kill the server
)

// fallbackPlans are tried in turn on a tool that does not take the simplest arguments.
var fallbackPlans = []arguments.Plan{
	{Plain: true},
	{Optional: true},
	{Optional: true, Plain: true},
	{Paths: arguments.PathStyle{Relative: true}},
	{Paths: arguments.PathStyle{Kind: arguments.Folder}},
	{Paths: arguments.PathStyle{Kind: arguments.File}},
	{Paths: arguments.PathStyle{Kind: arguments.NewPath}},
	{Paths: arguments.PathStyle{Kind: arguments.Folder, Relative: true}},
	{Choice: 1},
	{Choice: 1, Optional: true, Plain: true},
	{Choice: 2},
}

// exerciseAll looks for arguments with which each of some tools works.
func (d *driver) exerciseAll(tools []*tool) { d.exerciseUntil(tools, func() bool { return false }) }

// exerciseUntil is exerciseAll, but asks after each tool whether to stop. It reports whether it did.
func (d *driver) exerciseUntil(tools []*tool, shouldStop func() bool) (stopped bool) {
	for i, t := range tools {
		d.Progress(fmt.Sprintf("calling tools (%d of %d)", i+1, len(tools)))
		d.exercise(t)
		if shouldStop() {
			return true
		}
	}
	// By now other tools may have shown ids that these need.
	for _, t := range tools {
		if !t.exercised && len(d.world.Learned) > 0 {
			d.try(t, arguments.Plan{Plain: true})
		}
	}
	return false
}

// exercise tries plans until the tool gives a good result or reaches its upstream.
func (d *driver) exercise(t *tool) {
	for _, example := range d.Examples {
		if example.Tool == t.Name {
			t.example = example.Arguments
			d.try(t, arguments.Plan{})
		}
	}
	if !t.exercised {
		t.example = nil
		d.tryAndCorrect(t)
	}
	hasPaths := t.generator.Generate(arguments.Plan{}, d.world).HasPath()
	for _, plan := range fallbackPlans {
		if t.exercised || t.unfit {
			return
		}
		if hasPaths || plan.Paths == (arguments.PathStyle{}) {
			d.try(t, plan)
		}
	}
}

// tryAndCorrect tries the simplest arguments, and again each time that the tool's error names one that is missing.
func (d *driver) tryAndCorrect(t *tool) {
	reply := d.try(t, arguments.Plan{})
	for range maxCorrections {
		if t.exercised || !t.generator.LearnFromError(reply) {
			return
		}
		reply = d.try(t, arguments.Plan{})
	}
}

// try calls a tool with a plan, notes whether that worked, and returns the reply.
func (d *driver) try(t *tool, plan arguments.Plan) string {
	call, did := d.use(t, plan, trace.IntentFirst)
	d.awaitQuiet()
	if call.Outcome == trace.Succeeded {
		d.world.Learn([]byte(call.Reply))
	}
	if call.Outcome == trace.Succeeded || did.reachesOut() {
		t.worksWith(plan)
	}
	return call.Reply
}

// use calls a tool in an ordinary way, and returns the call with what it did.
func (d *driver) use(t *tool, plan arguments.Plan, intent trace.Intent) (trace.Call, footprint) {
	if t.unfit {
		return trace.Call{}, ""
	}
	d.prepare(t, trace.IntentVariant)
	eventsBefore := len(d.events())
	call := d.callTool(t, plan, trace.Call{Intent: intent})
	if call.ID == 0 {
		return call, ""
	}
	t.calls++
	if call.Outcome.IsUnanswered() {
		t.failures++
		onlyHangs := call.Outcome == trace.TimedOut && !t.exercised
		t.unfit = d.under.scenario == trace.ScenarioFirst && (onlyHangs || t.failures >= maxFailures)
	}
	if call.Outcome == trace.Succeeded && !t.exercised && intent == trace.IntentVariant {
		t.worksWith(plan)
	}
	did := footprintOf(d.events()[eventsBefore:])
	t.noteBranch(did, plan)
	return call, did
}

// useEachOnce calls every tool with the plan that works best for it.
func (d *driver) useEachOnce() {
	for _, t := range d.tools {
		if _, did := d.use(t, t.bestPlan, trace.IntentRepeat); did != "" {
			d.awaitQuiet()
		}
	}
}
