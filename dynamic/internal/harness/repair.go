package harness

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"vet.invalid/vet/dynamic/internal/arguments"
	"vet.invalid/vet/dynamic/internal/complaints"
	"vet.invalid/vet/dynamic/internal/fakenet"
	"vet.invalid/vet/dynamic/internal/trace"
)

const (
	// How many calls one tool's repair may take, in the first round and in the second.
	maxRepairCalls       = 40
	maxSecondRepairCalls = 12
	// maxRepairLosses bounds the repair calls of a scenario that hang or kill the server, since restarts are few.
	maxRepairLosses = 3
	// repairShare is the part of a scenario's time that repairs may take: one in so many.
	repairShare = 2
	// terseError is the length up to which an error may keep its reason for the server's log.
	terseError = 80
)

// attempt is one way to call a tool.
type attempt struct {
	plan    arguments.Plan
	replies []fakenet.Override // what its upstream answers in place of the usual
	setUp   *tool              // the tool to call first, if any
}

// key is the same for two attempts that would go the same way.
func (a attempt) key() string {
	key := a.plan.Key()
	for _, override := range a.replies {
		key += fmt.Sprint(override.Requests, override.Reply)
	}
	if a.setUp != nil {
		key += a.setUp.Name
	}
	return key
}

// refusal is how an attempt failed.
type refusal struct {
	set       arguments.Set
	text      string // of the error
	exchanges []fakenet.Exchange
}

// repairAll looks for a way to a good result for each of some tools that has given none. A tool
// that fails early shows nothing of itself. The second round has what the first one's tools made.
func (d *driver) repairAll(tools []*tool) {
	deadline := time.Now().Add(time.Until(d.deadline) / repairShare)
	tried := map[*tool]map[string]bool{}
	for _, calls := range []int{maxRepairCalls, maxSecondRepairCalls} {
		broken := slices.DeleteFunc(slices.Clone(tools), func(t *tool) bool { return t.good || t.unfit })
		for i, t := range broken {
			d.Progress(fmt.Sprintf("learning from errors (%d of %d)", i+1, len(broken)))
			if tried[t] == nil {
				tried[t] = map[string]bool{}
			}
			// Most tools need far less than an even share, so each may take several.
			share := time.Until(deadline) / time.Duration(1+(len(broken)-i-1)/4)
			r := &repair{driver: d, tool: t, tried: tried[t], seen: map[string]bool{}}
			r.search(calls, time.Now().Add(share))
		}
		if !slices.ContainsFunc(broken, func(t *tool) bool { return t.good }) {
			return
		}
	}
}

// repair is the search for an attempt with which one tool works. An error that is new counts as
// progress, so what it calls for is tried next. Guesses wait until no error calls for anything.
type repair struct {
	*driver
	tool      *tool
	calledFor []attempt
	guesses   []attempt
	tried     map[string]bool // the keys of attempts
	seen      map[string]bool // the refusals so far, without what differs from call to call
}

func (r *repair) search(calls int, deadline time.Time) {
	t := r.tool
	start := attempt{plan: t.bestPlan, replies: t.replies, setUp: t.setUp}
	r.tried[start.key()] = true
	next := start
	for found := true; found && calls > 0 && r.mayGoOn(deadline); next, found = r.next() {
		calls--
		t.replies = next.replies
		t.setUp = next.setUp
		call, refused := r.call(next)
		if call.Outcome == trace.Succeeded {
			t.worksWith(next.plan)
			r.shareReplies(next.replies)
			return
		}
		if call.Outcome != trace.Failed {
			r.repairLosses++
			break
		}
		if len(refused.exchanges) > 0 && !t.exercised {
			t.worksWith(next.plan)
			start = next
		}
		r.learnFrom(next, refused)
	}
	t.replies = start.replies
	t.setUp = start.setUp
}

func (r *repair) mayGoOn(deadline time.Time) bool {
	return r.repairLosses < maxRepairLosses && time.Now().Before(deadline) && r.ready()
}

// call makes an attempt. Unlike an ordinary use, one that hangs does not make the tool unfit.
func (r *repair) call(a attempt) (trace.Call, refusal) {
	r.prepare(r.tool, trace.IntentVariant)
	set := r.argumentsFor(r.tool, a.plan)
	eventsBefore := len(r.events())
	loggedBefore := r.logged()
	call := r.callWith(r.tool, set, trace.Call{Intent: trace.IntentFirst})
	r.awaitQuiet()
	r.tool.noteBranch(footprintOf(r.events()[eventsBefore:]), a.plan)

	refused := refusal{set: set, text: complaints.Text(call.Reply)}
	if len(refused.text) <= terseError {
		refused.text += "\n" + withoutStack(addedTo(loggedBefore, r.logged()))
	}
	if r.session != nil {
		refused.exchanges = r.session.overrides.Exchanges()
	}
	return call, refused
}

// logged returns the end of what the server has written to its standard error.
func (d *driver) logged() string {
	if d.session == nil {
		return ""
	}
	return d.session.box.Stderr()
}

// addedTo returns what has been added to a log, whose start may have been dropped meanwhile.
func addedTo(before, after string) string {
	const overlap = 1000
	if added, grew := strings.CutPrefix(after, before); grew {
		return added
	}
	_, added, _ := strings.Cut(after, before[max(0, len(before)-overlap):])
	return added
}

// next returns the likeliest attempt that is still untried.
func (r *repair) next() (attempt, bool) {
	for _, queue := range []*[]attempt{&r.calledFor, &r.guesses} {
		for len(*queue) > 0 {
			a := (*queue)[0]
			*queue = (*queue)[1:]
			if key := a.key(); !r.tried[key] {
				r.tried[key] = true
				return a, true
			}
		}
	}
	return attempt{}, false
}

// learnFrom queues the attempts that follow from a refusal, unless that is nothing new.
func (r *repair) learnFrom(failed attempt, refused refusal) {
	gist := r.gistOf(refused)
	if failed.setUp != nil {
		gist += failed.setUp.Name // what failed without it may work now
	}
	if r.seen[gist] {
		return
	}
	isFirst := len(r.seen) == 0
	r.seen[gist] = true

	failure := arguments.Failure{
		Plan:        failed.plan,
		Set:         refused.set,
		Error:       refused.text,
		Description: r.tool.Description,
	}
	plans, guessedPlans := r.tool.generator.Repairs(failure, r.world)
	if isFirst && r.tool.exercised {
		guessedPlans = append(guessedPlans, fallbackPlans[:3]...) // it reached out before they were tried
	}
	calledFor := slices.Concat(r.withNamedSetUps(failed, refused.text), r.withPlans(failed, plans))
	guesses := r.withPlans(failed, guessedPlans)
	if isFirst {
		guesses = append(r.withOpener(failed), guesses...)
	}
	if len(refused.exchanges) > 0 {
		// It got past its arguments, so the reply is the likelier fault.
		shaped, guessedReplies := r.withShapedReplies(failed, refused)
		guesses = slices.Concat(guessedReplies, calledFor, guesses)
		calledFor = shaped
	}
	r.calledFor = append(calledFor, r.calledFor...)
	r.guesses = append(guesses, r.guesses...)
}

// gistOf returns a refusal's text and requests, without the arguments and numbers in them.
func (r *repair) gistOf(refused refusal) string {
	gist := refused.text
	for _, exchange := range refused.exchanges {
		gist += "\n" + exchange.Request
	}
	const shortestQuote = 4
	for _, slot := range refused.set.Slots {
		if len(slot.Value) >= shortestQuote {
			gist = strings.ReplaceAll(gist, slot.Value, slot.Pointer)
		}
	}
	return varyingText.ReplaceAllString(gist, "")
}

// withPlans returns an attempt for each plan. One that takes a value from a tool that makes things calls that first.
func (r *repair) withPlans(failed attempt, plans []arguments.Plan) []attempt {
	var attempts []attempt
	for _, plan := range plans {
		a := failed
		a.plan = plan
		if plan.Fixes != nil && plan.Fixes.From != "" && a.setUp == nil {
			source := r.toolNamed(r.world.Memory.Source(plan.Fixes.From))
			if source.canSetUp(r.tool) && source.makes() {
				a.setUp = source
			}
		}
		attempts = append(attempts, a)
	}
	return attempts
}
