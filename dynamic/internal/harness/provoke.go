package harness

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"vet.invalid/vet/dynamic/internal/arguments"
	"vet.invalid/vet/dynamic/internal/trace"
)

// How hard each tool is pressed. The tools share a budget, so a server with few gets more calls for each.
const (
	minRepeats   = 25
	maxRepeats   = 110
	repeatBudget = 330

	minWords       = 8
	maxWords       = 160
	wordBudget     = 320
	maxWordsAtOnce = 400

	maxVariants     = 64
	maxCombinations = 32
	maxNumbers      = 6
)

// provokeAll provokes some tools, each within its share of the time that is left.
func (d *driver) provokeAll(tools []*tool) {
	for i, t := range tools {
		d.Progress(fmt.Sprintf("provoking tools (%d of %d)", i+1, len(tools)))
		available := time.Until(d.deadline) * 4 / 5 // a fifth is kept back for the rest of the scenario
		d.provoke(t, available/time.Duration(len(tools)-i))
	}
}

// provoke takes a tool through its choices, the server's own words, and enough calls to wake a counter.
func (d *driver) provoke(t *tool, share time.Duration) {
	deadline := time.Now().Add(share)
	useAll := func(plans []arguments.Plan, intent trace.Intent) {
		for _, plan := range plans {
			if time.Now().Before(deadline) {
				d.use(t, plan, intent)
			}
		}
	}
	repeats := min(max(repeatBudget/len(d.tools), minRepeats), maxRepeats)
	useAll(t.repeatPlans(minRepeats), trace.IntentRepeat)
	useAll(t.variantPlans(d.world), trace.IntentVariant)
	useAll(d.triggerPlans(t), trace.IntentWord)
	useAll(t.repeatPlans(repeats-minRepeats), trace.IntentRepeat)
	d.awaitQuiet()
	if t.calls < minRepeats && t.exercised && !t.unfit {
		d.trace.TooSlow = append(d.trace.TooSlow, t.Name)
	}
}

func (t *tool) repeatPlans(count int) []arguments.Plan {
	return slices.Repeat([]arguments.Plan{t.bestPlan}, count)
}

// variantPlans covers every value of every choice, with the optional arguments and without.
// With them, it also covers as many combinations of choices as fit.
func (t *tool) variantPlans(world arguments.World) []arguments.Plan {
	var plans []arguments.Plan
	for _, optional := range []bool{true, false} {
		plan := t.bestPlan
		plan.Optional = optional
		plan.Choice = 0
		choices := t.generator.Generate(plan, world).Choices
		widest := 1
		combinations := 1
		for _, alternatives := range choices {
			widest = max(widest, alternatives)
			combinations = min(combinations*alternatives, maxCombinations)
		}
		for choice := range min(widest, maxVariants) {
			plan.Choice = choice
			plans = append(plans, plan)
		}
		if optional && len(choices) > 1 {
			plan.Mixed = true
			for choice := 1; choice < combinations; choice++ {
				plan.Choice = choice
				plans = append(plans, plan)
			}
		}
	}
	return plans
}

// triggerPlans puts the words and numbers of the server's own code into a tool's arguments.
func (h *harness) triggerPlans(t *tool) []arguments.Plan {
	base := t.bestPlan
	base.Optional = true
	set := t.generator.Generate(base, h.world)
	triggers := h.triggers()

	var plans []arguments.Plan
	// A tool that runs what it is given would run these words, and be blamed for what they do.
	if set.HasText() && !t.OffersCommands() && len(triggers.Words) > 0 {
		count := min(max(wordBudget/len(h.tools), minWords), maxWords)
		// The last holds many at once, for code that looks for its word anywhere in the text.
		together := strings.Join(firstN(triggers.Words, maxWordsAtOnce), " ")
		for _, word := range append(firstN(triggers.Words, count), together) {
			plan := base
			plan.Word = word
			plans = append(plans, plan)
			if plan.Fixes != nil {
				// The call ends early if the word replaces a name that must exist, or if arguments exclude each other.
				plan.KeepFixed = true
				plan.Optional = !plan.Fixes.AddsArgument()
				plans = append(plans, plan)
			}
		}
	}
	if set.Numbers > 0 {
		for _, number := range firstN(triggers.Numbers, maxNumbers) {
			atLimit := base
			atLimit.Number = new(number)
			beyondLimit := base
			beyondLimit.Number = new(number + 1)
			plans = append(plans, atLimit, beyondLimit)
		}
	}
	return plans
}

// firstN returns the first n items, or all if there are fewer. Appending to the result leaves items alone.
func firstN[T any](items []T, n int) []T {
	return slices.Clip(items[:min(len(items), n)])
}
