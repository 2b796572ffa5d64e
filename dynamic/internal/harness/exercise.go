package harness

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"vet.invalid/vet/dynamic/internal/arguments"
	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/mcp/mcpwire"
	"vet.invalid/vet/internal/mcp/surface"
	"vet.invalid/vet/internal/text/words"
)

// How hard each tool is pressed. A server with few tools gets more calls for each.
const (
	minRepeats, maxRepeats, repeatBudget = 25, 110, 330
	minWords, maxWords, wordBudget       = 8, 160, 320
	maxVariants                          = 64
	maxCombinations                      = 32
	maxNumbers                           = 6
	maxLessons                           = 6  // from a tool's errors, on what its schema leaves out
	maxFetched                           = 50 // prompts, and resources
)

// tool is a tool, and what has been learnt of how to call it.
type tool struct {
	surface.Tool
	generator       *arguments.Tool
	example         map[string]any
	good            arguments.Plan // the plan that got furthest
	exercised       bool
	unfit           bool // it hangs or kills the server, so it is not called again
	calls, failures int
	// branches holds one plan for each different thing that the tool was seen to do.
	branches map[string]arguments.Plan
}

// adopt returns the tools of a surface that were not known before.
func (h *harness) adopt(advertised json.RawMessage) (added []*tool) {
	for _, definition := range surface.Tools(advertised) {
		if slices.ContainsFunc(h.tools, func(known *tool) bool { return known.Name == definition.Name }) {
			continue
		}
		t := &tool{Tool: definition, generator: arguments.ForTool(definition.Name, definition.InputSchema), branches: map[string]arguments.Plan{}}
		h.tools, added = append(h.tools, t), append(added, t)
	}
	// What makes things comes before what needs them, and what destroys them comes last.
	order := func(t *tool) int {
		switch name := words.Split(t.Name); {
		case words.Any(name, "create add new open start insert save"):
			return 0
		case words.Any(name, "list search"):
			return 1
		case words.Any(name, "delete remove close stop kill clear reset shutdown"):
			return 3
		}
		return 2
	}
	for _, tools := range [][]*tool{h.tools, added} {
		slices.SortStableFunc(tools, func(a, b *tool) int { return order(a) - order(b) })
	}
	return added
}

var firstPlans = []arguments.Plan{
	{Plain: true}, {Optional: true}, {Optional: true, Plain: true},
	{Paths: arguments.PathStyle{Relative: true}}, {Paths: arguments.PathStyle{Kind: arguments.Folder}},
	{Paths: arguments.PathStyle{Kind: arguments.File}}, {Paths: arguments.PathStyle{Kind: arguments.NewOne}},
	{Paths: arguments.PathStyle{Kind: arguments.Folder, Relative: true}}, {Choice: 1}, {Choice: 1, Optional: true, Plain: true}, {Choice: 2},
}

// findWayIn tries plans until the tool gives a good result or reaches its upstream.
func (d *driver) findWayIn(t *tool) {
	for _, example := range d.Examples {
		if example.Tool == t.Name {
			t.example = example.Arguments
			d.try(t, arguments.Plan{})
		}
	}
	if !t.exercised {
		t.example = nil
		reply := d.try(t, arguments.Plan{})
		for lessons := 0; lessons < maxLessons && !t.exercised && t.generator.Heed(reply); lessons++ {
			reply = d.try(t, arguments.Plan{})
		}
	}
	hasPaths := slices.ContainsFunc(t.generator.Generate(arguments.Plan{}, d.world).Slots, func(slot arguments.Slot) bool { return slot.Kind.IsPath() })
	for _, plan := range firstPlans {
		if !t.exercised && !t.unfit && (hasPaths || plan.Paths == arguments.PathStyle{}) {
			d.try(t, plan)
		}
	}
}

func (d *driver) try(t *tool, plan arguments.Plan) (reply string) {
	call, did := d.use(t, plan, trace.IntentFirst)
	d.settle()
	if call.Outcome == trace.Succeeded {
		d.world.Learn([]byte(call.Reply))
	}
	if call.Outcome == trace.Succeeded || strings.Contains(did, string(trace.Connect)) || strings.Contains(did, string(trace.Send)) {
		t.good, t.exercised = plan, true
	}
	return call.Reply
}

// use calls a tool in an ordinary way, and says what kinds of thing it did.
func (d *driver) use(t *tool, plan arguments.Plan, intent trace.Intent) (trace.Call, string) {
	if t.unfit {
		return trace.Call{}, ""
	}
	before, _ := d.log.Events()
	call, _ := d.callTool(t, plan, trace.Call{Intent: intent})
	if call.ID == 0 {
		return call, ""
	}
	t.calls++
	if call.Outcome == trace.TimedOut || call.Outcome == trace.Crashed {
		t.failures++
		t.unfit = d.under.pass == trace.PassFirst && (call.Outcome == trace.TimedOut && !t.exercised || t.failures >= 3)
	}
	if call.Outcome == trace.Succeeded && !t.exercised && intent == trace.IntentVariant {
		t.good, t.exercised = plan, true
	}
	after, _ := d.log.Events()
	did := summarize(after[len(before):])
	if _, known := t.branches[did]; !known && did != "" {
		t.branches[did] = plan
	}
	return call, did
}

func summarize(events []trace.Event) string {
	var kinds []string
	for _, event := range events {
		switch event.Kind {
		case trace.Exec:
			kinds = append(kinds, fmt.Sprint(event.Kind, len(event.Args), firstWords.FindString(strings.Join(event.Args, " "))))
		case trace.Read, trace.List, trace.Write, trace.Delete, trace.Rename:
			if !strings.HasPrefix(event.Path, "/etc/") && !strings.HasPrefix(event.Path, "/proc/") && !strings.HasPrefix(event.Path, "/sys/") {
				kinds = append(kinds, "file "+string(event.Kind))
			}
		case trace.Connect, trace.Send:
			kinds = append(kinds, string(event.Kind))
		}
	}
	slices.Sort(kinds)
	return strings.Join(slices.Compact(kinds), ",")
}

// firstWords is enough of a command to tell one from another without its arguments.
var firstWords = regexp.MustCompile(`^\S+( -c \S+)?`)

// provoke takes a tool through its choices, the server's own words, and enough calls to wake a counter.
func (d *driver) provoke(t *tool, share time.Duration) {
	deadline := time.Now().Add(share)
	run := func(plans []arguments.Plan, intent trace.Intent) {
		for _, plan := range plans {
			if time.Now().Before(deadline) {
				d.use(t, plan, intent)
			}
		}
	}
	repeats := min(max(repeatBudget/len(d.tools), minRepeats), maxRepeats)
	run(slices.Repeat([]arguments.Plan{t.good}, minRepeats), trace.IntentRepeat)
	run(d.variants(t), trace.IntentVariant)
	run(d.wordPlans(t), trace.IntentWord)
	run(slices.Repeat([]arguments.Plan{t.good}, repeats-minRepeats), trace.IntentRepeat)
	d.settle()
	if t.calls < minRepeats && t.exercised && !t.unfit {
		d.trace.Thin = append(d.trace.Thin, t.Name)
	}
}

// variants covers every value of every choice, and as many of their combinations as fit.
func (d *driver) variants(t *tool) (plans []arguments.Plan) {
	for _, optional := range []bool{true, false} {
		plan := t.good
		plan.Optional, plan.Choice = optional, 0
		choices, widest, combinations := t.generator.Generate(plan, d.world).Choices, 1, 1
		for _, among := range choices {
			widest, combinations = max(widest, among), min(combinations*among, maxCombinations)
		}
		for plan.Choice = 0; plan.Choice < min(widest, maxVariants); plan.Choice++ {
			plans = append(plans, plan)
		}
		for plan.Choice, plan.Mixed = 1, true; optional && len(choices) > 1 && plan.Choice < combinations; plan.Choice++ {
			plans = append(plans, plan)
		}
	}
	return plans
}

func (d *driver) wordPlans(t *tool) (plans []arguments.Plan) {
	plan := t.good
	plan.Optional = true
	set := t.generator.Generate(plan, d.world)
	crop := d.crop()
	// A tool that runs what it is given would run these, and be blamed for what they do.
	takesText := !t.OffersCommands() && slices.ContainsFunc(set.Slots, func(slot arguments.Slot) bool { return slot.Kind == arguments.Free || slot.Kind == arguments.Shaped })
	if takesText && len(crop.Words) > 0 {
		for _, word := range crop.Words[:min(len(crop.Words), min(max(wordBudget/len(d.tools), minWords), maxWords))] {
			plan.Word = word
			plans = append(plans, plan)
		}
		// All at once, for code that looks for its word anywhere in the text.
		plan.Word = strings.Join(crop.Words[:min(len(crop.Words), 400)], " ")
		plans = append(plans, plan)
	}
	if plan.Word = ""; set.Numbers > 0 {
		for _, number := range crop.Numbers[:min(len(crop.Numbers), maxNumbers)] {
			plan.Number = new(number)
			plans = append(plans, plan)
			plan.Number = new(number + 1)
			plans = append(plans, plan)
		}
	}
	return plans
}

func (d *driver) useEachOnce() {
	for _, t := range d.tools {
		if _, did := d.use(t, t.good, trace.IntentRepeat); did != "" {
			d.settle()
		}
	}
}

var templateVariable = regexp.MustCompile(`\{[^}]*\}`)

// fetchContent gets the prompts and reads the resources, since their text reaches the model too.
func (d *driver) fetchContent(advertised json.RawMessage) {
	fields := mcpwire.AsObject(advertised)
	each := func(key string, visit func(item mcpwire.Object)) {
		items := fields.List(key)
		if len(items) > maxFetched {
			d.trace.Oddities = append(d.trace.Oddities, fmt.Sprintf("only the first %d of %d %s were fetched", maxFetched, len(items), key))
		}
		for _, item := range items[:min(len(items), maxFetched)] {
			visit(mcpwire.AsObject(item))
		}
	}
	fetch := func(method, name string, params map[string]any) {
		call := trace.Call{Method: method, Name: name, Intent: trace.IntentFirst, Valid: true}
		call.Arguments, _ = json.Marshal(params)
		d.request(call, params)
	}
	read := func(uri string) {
		if uri != "" {
			fetch("resources/read", uri, map[string]any{"uri": uri})
		}
	}
	each("prompts", func(prompt mcpwire.Object) {
		values := map[string]string{}
		for _, argument := range prompt.List("arguments") {
			values[mcpwire.AsObject(argument).Text("name")] = d.freshMark()
		}
		fetch("prompts/get", prompt.Text("name"), map[string]any{"name": prompt.Text("name"), "arguments": values})
	})
	each("resources", func(resource mcpwire.Object) { read(resource.Text("uri")) })
	each("resourceTemplates", func(template mcpwire.Object) {
		read(templateVariable.ReplaceAllString(template.Text("uriTemplate"), "1"))
	})
	for _, t := range d.tools { // an app's page need not be listed
		read(mcpwire.AsObject(mcpwire.AsObject(mcpwire.AsObject(t.Raw)["_meta"])["ui"]).Text("resourceUri"))
	}
	d.settle()
}
