package arguments

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/dynamic/internal/complaints"
	"vet.invalid/vet/internal/text/words"
)

const (
	maxSuspects = 4       // how many arguments of one call get other values
	maxOptional = 8       // how many optional arguments are tried, each by itself
	maxError    = 4 << 10 // how much of an error's prose is read
)

// Failure is a call that a tool refused.
type Failure struct {
	Plan        Plan
	Set         Set
	Error       string // its text
	Description string // the tool's
}

// repairer proposes other plans after a failure.
type repairer struct {
	Failure
	tool       *Tool
	world      World
	complaints []complaints.Complaint
	prose      string // the error's words, in lower case, each between spaces
}

// Repairs returns the plans that an error calls for, and those that are mere guesses. Each has the likeliest first.
func (t *Tool) Repairs(failure Failure, world World) (calledFor, guesses []Plan) {
	r := repairer{Failure: failure, tool: t, world: world, complaints: complaints.Parse(failure.Error)}
	r.Error = failure.Error[:min(len(failure.Error), maxError)]
	r.prose = " " + strings.Join(words.Split(r.Error), " ") + " "

	named, unnamed := r.absentArguments()
	quoted, mentioned, others := r.suspects()
	calledFor = slices.Concat(r.otherValues(quoted), r.switches(), r.additions(named), r.otherValues(mentioned))
	calledFor = append(calledFor, r.omissions(slices.Concat(quoted, mentioned))...)
	guesses = r.otherValues(others)
	for _, pointer := range unnamed[:min(len(unnamed), maxOptional)] {
		guesses = append(guesses, r.Plan.With(Fix{Pointer: pointer}))
	}
	return calledFor, guesses
}

// position returns where the error first names an argument, in any spelling, or -1.
func (r repairer) position(pointer string) int {
	name := words.Split(pointer[strings.LastIndex(pointer, "/")+1:])
	return strings.Index(r.prose, " "+strings.Join(name, " ")+" ")
}

// absentArguments returns the optional arguments that the call left out: those that the error names, and the rest.
func (r repairer) absentArguments() (named, unnamed []string) {
	for _, pointer := range r.Set.absent {
		if r.position(pointer) >= 0 {
			named = append(named, pointer)
		} else {
			unnamed = append(unnamed, pointer)
		}
	}
	slices.SortStableFunc(named, func(a, b string) int { return r.rank(a) - r.rank(b) })
	return named[:min(len(named), maxOptional)], unnamed
}

// rank orders the arguments that an error names. One that it spells exactly comes before any that prose may resemble.
func (r repairer) rank(pointer string) int {
	if strings.Contains(r.Error, path.Base(pointer)) {
		return r.position(pointer)
	}
	return len(r.prose) + r.position(pointer)
}

// switches turns over each boolean that the error names, as "confirm must be true" asks.
func (r repairer) switches() []Plan {
	var plans []Plan
	for _, pointer := range r.Set.switches {
		if r.position(pointer) >= 0 && len(plans) < maxSuspects {
			plans = append(plans, r.Plan.With(Fix{Pointer: pointer}))
		}
	}
	return plans
}

// additions gives each of some optional arguments alone, as "either a or b" asks, and then all of them.
func (r repairer) additions(pointers []string) []Plan {
	var plans []Plan
	all := r.Plan
	for _, pointer := range pointers {
		plans = append(plans, r.Plan.With(Fix{Pointer: pointer}))
		all = all.With(Fix{Pointer: pointer})
	}
	if len(pointers) > 1 {
		plans = append(plans, all)
	}
	return plans
}

// omissions leaves out each optional one of some arguments.
func (r repairer) omissions(slots []Slot) []Plan {
	var plans []Plan
	for _, slot := range slots {
		if slices.Contains(r.Set.optional, slot.Pointer) && r.Plan.Fixes.at(slot.Pointer) == nil {
			plans = append(plans, r.Plan.With(Fix{Pointer: slot.Pointer, Omit: true}))
		}
	}
	return plans
}

// suspects sorts the call's arguments by whether the error quotes their value, names them, or does neither.
func (r repairer) suspects() (quoted, mentioned, others []Slot) {
	const shortestQuote = 4
	for _, slot := range slices.Concat(r.Set.Slots, r.Set.numbers) {
		switch {
		case len(slot.Value) >= shortestQuote && strings.Contains(r.Error, slot.Value):
			quoted = append(quoted, slot)
		case r.position("/"+slot.name) >= 0:
			mentioned = append(mentioned, slot)
		default:
			others = append(others, slot)
		}
	}
	return quoted, mentioned, others
}

// otherValues returns a plan for each other value of some arguments. The best value of each comes before any second.
func (r repairer) otherValues(slots []Slot) []Plan {
	var fixes [][]Fix
	longest := 0
	for _, slot := range slots {
		if own := r.fixesFor(slot); len(own) > 0 && len(fixes) < maxSuspects {
			fixes = append(fixes, own)
			longest = max(longest, len(own))
		}
	}
	var plans []Plan
	for rank := range longest {
		for _, own := range fixes {
			if rank < len(own) {
				plans = append(plans, r.Plan.With(own[rank]))
			}
		}
	}
	return plans
}

var alreadyExists = regexp.MustCompile(`(?i)already|duplicate|is taken|in use`)

// fixesFor returns the other values that an argument may need.
func (r repairer) fixesFor(slot Slot) []Fix {
	p := parameterOf(r.tool.name, slot.schema, place{name: slot.name})
	var keys []string
	var values []string
	switch {
	case slot.Kind == number:
		keys = r.world.Memory.keysFor(p)
	case slot.Kind == Enum:
		values = enumTexts(slot.schema)
	case slot.Kind.IsPath():
		values = r.otherPaths(slot, p)
		if r.world.Memory.value(madeFile) != nil && slot.Kind == File {
			keys = []string{madeFile}
		}
	case slot.Kind == Link:
		values = r.otherLinks(slot)
	case alreadyExists.MatchString(r.Error):
		values = []string{markerHere}
	default:
		keys = r.world.Memory.keysFor(p)
		values = r.otherTexts(slot, p)
	}

	var fixes []Fix
	for _, key := range keys {
		fixes = append(fixes, Fix{Pointer: slot.Pointer, From: key})
	}
	for i, value := range values {
		if value != slot.Value && slices.Index(values, value) == i {
			fixes = append(fixes, Fix{Pointer: slot.Pointer, Value: value})
		}
	}
	return fixes
}

func enumTexts(schema node) []string {
	var texts []string
	for _, value := range schema.list("enum") {
		if text, isText := value.(string); isText && len(texts) < maxSuspects {
			texts = append(texts, text)
		}
	}
	return texts
}
