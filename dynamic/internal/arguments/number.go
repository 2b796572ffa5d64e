package arguments

import (
	"math"
	"strconv"

	"vet.invalid/vet/internal/text/words"
)

func (g *generator) number(schema node, at place) float64 {
	g.set.Numbers++
	if g.plan.Number != nil {
		return withinBounds(schema, *g.plan.Number)
	}
	g.set.numbers = append(g.set.numbers, Slot{Pointer: at.pointer, Kind: number, name: at.name, schema: schema})
	if fixed, err := strconv.ParseInt(asText(g.fixed(at)), 10, 64); err == nil {
		return withinBounds(schema, float64(fixed))
	}
	name := words.Split(at.name)
	// A tool that waits as long as it is told to is best told little.
	isWait := words.Any(name, "duration delay wait steps")
	if documented, ok := g.documented(schema, at).(float64); ok && !isWait {
		return withinBounds(schema, documented)
	}
	return withinBounds(schema, guessNumber(name))
}

// guessNumber returns a number that suits the words of a parameter's name.
func guessNumber(name []string) float64 {
	switch {
	case words.Any(name, "offset skip index start from"):
		return 0
	case words.Any(name, "page id number duration seconds steps delay wait line"):
		return 1
	case words.Any(name, "timeout ms"):
		return 1000
	case words.Any(name, "port"):
		return 8080
	}
	return 2
}

// bound is one end of the range of a number.
type bound struct {
	value     float64
	exclusive bool
}

// boundsOf reads both ways of writing an exclusive bound: as a number, and as true beside an inclusive one.
func boundsOf(schema node) (low, high bound) {
	low = bound{value: math.Inf(-1), exclusive: schema["exclusiveMinimum"] == true}
	high = bound{value: math.Inf(1), exclusive: schema["exclusiveMaximum"] == true}
	if value, ok := schema.number("minimum"); ok {
		low.value = value
	}
	if value, ok := schema.number("maximum"); ok {
		high.value = value
	}
	if value, ok := schema.number("exclusiveMinimum"); ok && value >= low.value {
		low = bound{value: value, exclusive: true}
	}
	if value, ok := schema.number("exclusiveMaximum"); ok && value <= high.value {
		high = bound{value: value, exclusive: true}
	}
	return low, high
}

// stepOf returns what a number must be a multiple of, if anything.
func stepOf(schema node) (step float64, hasStep bool) {
	if step, ok := schema.number("multipleOf"); ok && step > 0 {
		return step, true
	}
	return 1, schema.kind() == "integer"
}

// withinBounds returns a number that the schema allows, near to value.
func withinBounds(schema node, value float64) float64 {
	low, high := boundsOf(schema)
	step, hasStep := stepOf(schema)
	if !hasStep {
		step = min(1, (high.value-low.value)/2)
	}
	if low.exclusive {
		low.value += step / 2
	}
	if high.exclusive {
		high.value -= step / 2
	}
	value = min(max(value, low.value), high.value)
	if hasStep {
		value = math.Ceil(value/step) * step
		if value > high.value {
			value -= step
		}
	}
	return value + 0 // adding zero turns -0 into 0
}
