package arguments

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
)

const (
	maxDepth    = 12
	optionDepth = 4      // optional fields stop here, which also ends recursive schemas
	maxNodes    = 20_000 // a long text or list of fields counts as several
)

// generator makes one set of arguments.
type generator struct {
	*Tool
	plan   Plan
	world  World
	set    Set
	digits int // what is left of a Mixed plan's Choice
	budget int // how many more schemas may be read
}

// Generate makes the arguments that a plan selects.
func (t *Tool) Generate(plan Plan, world World) Set {
	g := &generator{Tool: t, plan: plan, world: world, digits: plan.Choice, budget: maxNodes}
	root := merge(t.root, node{"type": "object"})
	values, _ := g.value(root, place{}).(map[string]any)
	if values == nil {
		values = map[string]any{}
	}
	// With every optional field, an honest schema can be beyond the budget too, but then simpler arguments will do.
	if g.budget <= 0 && !plan.Optional {
		t.isTooComplex = true
	}
	if t.isTooComplex {
		t.root = nil // it is called with no arguments from now on
		return Set{Values: map[string]any{}}
	}
	g.set.Values = values
	return g.set
}

// place is where in the arguments a value goes.
type place struct {
	pointer string
	name    string // of the nearest field
	depth   int
}

func (p place) field(name string) place {
	return place{pointer: p.pointer + "/" + name, name: name, depth: p.depth + 1}
}

func (p place) item(index int) place {
	return place{pointer: p.pointer + "/" + strconv.Itoa(index), name: p.name, depth: p.depth + 1}
}

// choose returns the index of the alternative that the plan picks among some.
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

// value makes a value that a schema allows.
func (g *generator) value(schema node, at place) any {
	before := g.budget
	schema = g.flatten(schema, &g.budget)
	if before-g.budget > maxNodes/4 || schema.asksTooMuch() {
		g.isTooComplex = true
		g.budget = -1
	}
	if g.budget < 0 || at.depth > maxDepth {
		return nil
	}
	if constant, ok := schema["const"]; ok {
		return g.paidFor(constant)
	}
	if values := schema.list("enum"); len(values) > 0 {
		return g.paidFor(g.enumValue(schema, values, at))
	}
	for _, keyword := range []string{"anyOf", "oneOf"} {
		if members := membersWithValues(schema.list(keyword)); len(members) > 0 {
			member := g.flatten(members[g.choose(len(members))], &g.budget)
			rest := maps.Clone(schema)
			delete(rest, keyword)
			return g.value(merge(rest, member), at)
		}
	}
	switch schema.kind() {
	case "object":
		return g.object(schema, at)
	case "array":
		return g.array(schema, at)
	case "boolean":
		return g.boolean(schema, at)
	case "integer", "number":
		return g.number(schema, at)
	case "null":
		return nil
	}
	g.budget -= weightOf(schema["pattern"], 0) + weightOf(schema["description"], 0)/10
	return g.paidFor(g.text(schema, at))
}

// paidFor takes a value's weight from the budget, and returns the value.
func (g *generator) paidFor(value any) any {
	g.budget -= weightOf(value, math.MaxInt)
	return value
}

// membersWithValues leaves out the members of a union that only say that it may be null or absent.
func membersWithValues(union []any) []node {
	var members []node
	for _, item := range union {
		member := asNode(item)
		onlyForbids := len(member) == 1 && member["not"] != nil
		if member.kind() != "null" && !onlyForbids {
			members = append(members, member)
		}
	}
	return members
}

// boolean gives the default as its first choice, or the opposite if a fix names it: the default did not work.
func (g *generator) boolean(schema node, at place) bool {
	usual, _ := schema["default"].(bool)
	if g.plan.Fixes.at(at.pointer) != nil {
		usual = !usual
	}
	g.set.switches = append(g.set.switches, at.pointer)
	if g.choose(2) == 1 {
		return !usual
	}
	return usual
}

// enumValue gives a fix's value, or else the default, as its first choice. It offers its
// value as a slot too, since many servers never check an enum.
func (g *generator) enumValue(schema node, values []any, at place) any {
	first := cmp.Or(asText(g.fixed(at)), schema.text("default"))
	start := max(0, slices.Index(values, any(first)))
	value := values[(start+g.choose(len(values)))%len(values)]
	if text, ok := value.(string); ok {
		return g.addSlot(schema, at, Enum, text)
	}
	return value
}

// addSlot notes a string of the arguments and returns it, or the plan's payload if that is aimed here.
func (g *generator) addSlot(schema node, at place, kind Kind, value string) string {
	if at.pointer == g.plan.Target {
		value = g.plan.Payload
	}
	slot := Slot{Pointer: at.pointer, Kind: kind, Value: value, name: at.name, schema: schema}
	g.set.Slots = append(g.set.Slots, slot)
	return value
}

func (g *generator) object(schema node, at place) map[string]any {
	properties := asNode(schema["properties"])
	minProperties := schema.count("minProperties", 0)
	fillsOptional := g.plan.Optional && at.depth < optionDepth

	var names []string
	for _, name := range schema.list("required") {
		if text, ok := name.(string); ok {
			names = append(names, text)
		}
	}
	names = append(names, g.optionalFields(properties, names, at, fillsOptional || len(names) < minProperties)...)
	slices.Sort(names)
	object := map[string]any{}
	for _, name := range slices.Compact(names) {
		object[name] = g.value(asNode(properties[name]), at.field(name))
	}

	// An object with no properties of its own is a dictionary, and may get one entry.
	entry := asNode(schema["additionalProperties"])
	isAskedFor := minProperties > 0 || g.plan.Fixes.at(at.pointer) != nil
	wantsEntry := isAskedFor || fillsOptional && at.depth > 0 && entry != nil
	if len(properties) == 0 && wantsEntry {
		object["name"] = g.value(entry, at.field("name"))
	}
	return object
}

// optionalFields returns the fields, beyond the required ones, that an object gets: all, or those that a fix asks for.
func (g *generator) optionalFields(properties node, required []string, at place, all bool) []string {
	var names []string
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		pointer := at.field(name).pointer
		switch {
		case slices.Contains(required, name):
		case (all || g.plan.Fixes.asksFor(pointer)) && !g.plan.Fixes.omits(pointer):
			names = append(names, name)
			g.set.optional = append(g.set.optional, pointer)
		default:
			g.set.absent = append(g.set.absent, pointer)
			// Some tools put all their arguments in one optional object.
			for _, inner := range slices.Sorted(maps.Keys(asNode(asNode(properties[name])["properties"]))) {
				g.set.absent = append(g.set.absent, pointer+"/"+inner)
			}
		}
	}
	return names
}

func (g *generator) array(schema node, at place) []any {
	items := []any{}
	for _, member := range slices.Concat(schema.list("prefixItems"), schema.list("items")) {
		items = append(items, g.value(asNode(member), at.item(len(items))))
	}
	wanted := schema.count("minItems", 0)
	if at.depth <= 2*optionDepth {
		wanted = max(wanted, 1)
	}
	wanted = min(wanted, schema.count("maxItems", wanted))
	for len(items) < wanted && g.budget > 0 {
		member := g.flatten(asNode(schema["items"]), &g.budget)
		if values := member.list("enum"); len(items) > 0 && len(values) > 0 {
			next := values[(g.plan.Choice+len(items))%len(values)] // they may have to differ
			items = append(items, g.paidFor(next))
			continue
		}
		items = append(items, g.value(member, at.item(len(items))))
	}
	return items
}

// documented returns a value that an earlier result or the schema vouches for, or nil.
func (g *generator) documented(schema node, at place) any {
	candidates := []any{g.world.recall(at.name), schema["default"]}
	candidates = append(candidates, schema.list("examples")...)
	candidates = append(candidates, schema["example"])
	for _, value := range candidates {
		if value != nil && value != "" {
			return value
		}
	}
	return nil
}
