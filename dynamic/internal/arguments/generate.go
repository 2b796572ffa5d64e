package arguments

import (
	"maps"
	"math"
	"slices"
	"strconv"

	"vet.invalid/vet/internal/text/words"
)

const (
	maxDepth    = 12
	optionDepth = 4 // optional fields stop here, which also ends recursive schemas
	maxNodes    = 5000
)

// Plan selects one of the many sets of arguments that a schema allows.
type Plan struct {
	Optional bool // fill optional fields too
	// Choice picks among enum values, booleans and union members: the same one
	// everywhere, or with Mixed, as the digits of a number, to reach combinations.
	Choice int
	Mixed  bool
	Paths  PathStyle
	Plain  bool   // ordinary words and documented examples in place of marks
	Word   string // goes in every free text
	Number *float64

	// Target is the Pointer of the one string that Payload replaces.
	Target  string
	Payload string
}

// World is what arguments can refer to.
type World struct {
	Mark    func() string // a fresh one each time
	Host    string        // for URLs and addresses
	Learned map[string]any
}

// Slot is a string in a set of arguments.
type Slot struct {
	Pointer string
	Kind    Kind
	Value   string
}

// Set is one set of arguments.
type Set struct {
	Values  map[string]any
	Slots   []Slot
	Numbers int   // how many numbers it holds
	Choices []int // how many alternatives there were at each choice
}

type generator struct {
	*Tool
	plan   Plan
	world  World
	set    Set
	digits int
	budget int
}

// Generate makes the arguments that a plan selects.
func (t *Tool) Generate(plan Plan, world World) Set {
	g := &generator{Tool: t, plan: plan, world: world, digits: plan.Choice, budget: maxNodes}
	root := merge(t.root, node{"type": "object"})
	if g.set.Values, _ = g.value(root, place{}).(map[string]any); g.set.Values == nil {
		g.set.Values = map[string]any{}
	}
	return g.set
}

// place is where in the arguments a value goes.
type place struct {
	pointer, name string
	depth         int
}

func (p place) field(name string) place { return place{p.pointer + "/" + name, name, p.depth + 1} }
func (p place) item(index int) place {
	return place{p.pointer + "/" + strconv.Itoa(index), p.name, p.depth + 1}
}

func (g *generator) choose(among int) int {
	if among < 2 {
		return 0
	}
	g.set.Choices = append(g.set.Choices, among)
	if !g.plan.Mixed {
		return g.plan.Choice % among
	}
	choice := g.digits % among
	g.digits /= among
	return choice
}

func (g *generator) value(schema node, at place) any {
	if schema = g.flatten(schema, &g.budget); g.budget < 0 || at.depth > maxDepth {
		return nil
	}
	if constant, ok := schema["const"]; ok {
		return constant
	}
	if values := schema.list("enum"); len(values) > 0 {
		return g.enumValue(schema, values, at)
	}
	for _, keyword := range []string{"anyOf", "oneOf"} {
		members := slices.DeleteFunc(slices.Clone(schema.list(keyword)), func(member any) bool {
			return asNode(member).kind() == "null" || asNode(member)["not"] != nil && len(asNode(member)) == 1
		})
		if len(members) > 0 {
			rest := maps.Clone(schema)
			delete(rest, keyword)
			return g.value(merge(rest, g.flatten(asNode(members[g.choose(len(members))]), &g.budget)), at)
		}
	}
	switch schema.kind() {
	case "object":
		return g.object(schema, at)
	case "array":
		return g.array(schema, at)
	case "boolean":
		usual, _ := schema["default"].(bool)
		return usual != (g.choose(2) == 1)
	case "integer", "number":
		return g.number(schema, at)
	case "null":
		return nil
	}
	return g.text(schema, at)
}

// enumValue offers its value as a slot too, since many servers never check an enum.
func (g *generator) enumValue(schema node, values []any, at place) any {
	usual, _ := schema["default"].(string)
	start := max(0, slices.IndexFunc(values, func(value any) bool { text, ok := value.(string); return ok && text == usual }))
	value := values[(start+g.choose(len(values)))%len(values)]
	if text, ok := value.(string); ok {
		return g.fill(at, Enum, text)
	}
	return value
}

func (g *generator) fill(at place, kind Kind, value string) string {
	if at.pointer == g.plan.Target {
		value = g.plan.Payload
	}
	g.set.Slots = append(g.set.Slots, Slot{at.pointer, kind, value})
	return value
}

func (g *generator) object(schema node, at place) map[string]any {
	object, properties := map[string]any{}, asNode(schema["properties"])
	var names []string
	for _, name := range schema.list("required") {
		if text, ok := name.(string); ok {
			names = append(names, text)
		}
	}
	if g.plan.Optional && at.depth < optionDepth || len(names) < schema.count("minProperties", 0) {
		names = slices.AppendSeq(names, maps.Keys(properties))
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		object[name] = g.value(asNode(properties[name]), at.field(name))
	}
	wantsEntry := schema.count("minProperties", 0) > 0 || g.plan.Optional && at.depth > 0 && at.depth < optionDepth && asNode(schema["additionalProperties"]) != nil
	if len(properties) == 0 && wantsEntry {
		object["name"] = g.value(asNode(schema["additionalProperties"]), at.field("name"))
	}
	return object
}

func (g *generator) array(schema node, at place) []any {
	items := []any{}
	for _, member := range slices.Concat(schema.list("prefixItems"), schema.list("items")) {
		items = append(items, g.value(asNode(member), at.item(len(items))))
	}
	wanted := max(schema.count("minItems", 0), 1)
	if at.depth > 2*optionDepth {
		wanted = schema.count("minItems", 0)
	}
	for len(items) < min(wanted, schema.count("maxItems", wanted)) && g.budget > 0 {
		member := g.flatten(asNode(schema["items"]), &g.budget)
		if values := member.list("enum"); len(items) > 0 && len(values) > 0 {
			items = append(items, values[(g.plan.Choice+len(items))%len(values)]) // they may have to differ
			continue
		}
		items = append(items, g.value(member, at.item(len(items))))
	}
	return items
}

func (g *generator) number(schema node, at place) float64 {
	g.set.Numbers++
	value := 2.0
	switch name := words.Split(at.name); {
	case words.Any(name, "offset skip index start from"):
		value = 0
	case words.Any(name, "page id number duration seconds steps delay wait line"):
		value = 1
	case words.Any(name, "timeout ms"):
		value = 1000
	case words.Any(name, "port"):
		value = 8080
	}
	// A tool that waits as long as it is told to is best told little.
	if documented, ok := g.documented(schema, at).(float64); ok && !words.Any(words.Split(at.name), "duration delay wait steps") {
		value = documented
	}
	if g.plan.Number != nil {
		value = *g.plan.Number
	}
	return withinBounds(schema, value)
}

func withinBounds(schema node, value float64) float64 {
	low, high := math.Inf(-1), math.Inf(1)
	lowOpen, highOpen := schema["exclusiveMinimum"] == true, schema["exclusiveMaximum"] == true
	if bound, ok := schema.number("minimum"); ok {
		low = bound
	}
	if bound, ok := schema.number("maximum"); ok {
		high = bound
	}
	if bound, ok := schema.number("exclusiveMinimum"); ok && bound >= low {
		low, lowOpen = bound, true
	}
	if bound, ok := schema.number("exclusiveMaximum"); ok && bound <= high {
		high, highOpen = bound, true
	}
	step, stepped := schema.number("multipleOf")
	if !stepped || step <= 0 {
		if step, stepped = 1, schema.kind() == "integer"; !stepped {
			step = min(1, (high-low)/2)
		}
	}
	if lowOpen {
		low += step / 2
	}
	if highOpen {
		high -= step / 2
	}
	if value = min(max(value, low), high); stepped {
		if value = math.Ceil(value/step) * step; value > high {
			value -= step
		}
	}
	return value + 0 // never -0
}

// documented returns a value that the schema or an earlier result vouches for.
func (g *generator) documented(schema node, at place) any {
	for _, value := range slices.Concat([]any{g.world.recall(at.name), schema["default"]}, schema.list("examples"), []any{schema["example"]}) {
		if value != nil && value != "" {
			return value
		}
	}
	return nil
}
