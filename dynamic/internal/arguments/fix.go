package arguments

import (
	"encoding/json"
	"strconv"
	"strings"
)

// markerHere stands in a Fix's text for a fresh marker.
const markerHere = "{{marker}}"

// Fix overrules the guess at one argument, and is laid over the fixes before it. It never changes once made.
// One with neither Value nor From only has an optional argument given, or a boolean turned over.
type Fix struct {
	Pointer string
	Value   any
	From    string // the key of a value in the world's Memory
	Omit    bool   // the argument is left out
	earlier *Fix
}

// With returns a plan that has one more fix.
func (p Plan) With(fix Fix) Plan {
	fix.earlier = p.Fixes
	p.Fixes = &fix
	return p
}

// Key returns a text that is the same for two plans that select the same arguments.
func (p Plan) Key() string {
	inForce := map[string]*Fix{}
	for fix := p.Fixes; fix != nil; fix = fix.earlier {
		inForce[fix.Pointer] = p.Fixes.at(fix.Pointer)
	}
	p.Fixes = nil
	key, _ := json.Marshal([]any{p, inForce}) // a plan holds only what JSON can
	return string(key)
}

// at returns the latest fix of an argument, or nil.
func (f *Fix) at(pointer string) *Fix {
	for ; f != nil; f = f.earlier {
		if f.Pointer == pointer {
			return f
		}
	}
	return nil
}

// asksFor reports whether a fix needs an argument, or something inside it, to be given.
func (f *Fix) asksFor(pointer string) bool {
	for ; f != nil; f = f.earlier {
		if !f.Omit && strings.HasPrefix(f.Pointer+"/", pointer+"/") {
			return true
		}
	}
	return false
}

// AddsArgument reports whether a fix, or one before it, has an optional argument given.
func (f *Fix) AddsArgument() bool {
	for ; f != nil; f = f.earlier {
		if f.Value == nil && f.From == "" && !f.Omit {
			return true
		}
	}
	return false
}

func (f *Fix) omits(pointer string) bool {
	fix := f.at(pointer)
	return fix != nil && fix.Omit
}

// fixed returns what the plan's fixes put at a place, or nil.
func (g *generator) fixed(at place) any {
	fix := g.plan.Fixes.at(at.pointer)
	if fix == nil {
		return nil
	}
	if fix.From != "" {
		return g.world.Memory.value(fix.From)
	}
	if text, isText := fix.Value.(string); isText && strings.Contains(text, markerHere) {
		return strings.ReplaceAll(text, markerHere, g.world.Mark())
	}
	return fix.Value
}

// asText returns a string or a number as a string, and anything else as the empty one.
func asText(value any) string {
	if number, isNumber := value.(float64); isNumber {
		return strconv.FormatFloat(number, 'f', -1, 64)
	}
	text, _ := value.(string)
	return text
}
