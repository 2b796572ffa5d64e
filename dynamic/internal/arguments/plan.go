package arguments

import "slices"

// Plan selects one of the many sets of arguments that a schema allows.
type Plan struct {
	Optional bool // fill optional fields too
	// Choice picks among enum values, booleans and union members: the same one
	// everywhere, or with Mixed, as the digits of a number, to reach combinations.
	Choice    int
	Mixed     bool
	Paths     PathStyle
	Plain     bool     // ordinary words and documented examples in place of markers
	Word      string   // goes in every free text
	Number    *float64 // goes in every number, as far as its bounds allow
	Fixes     *Fix     // what the tool's errors have taught; see With
	KeepFixed bool     // Word does not go where a fix has put a value

	// Target is the Pointer of the one string that Payload replaces.
	Target  string
	Payload string
}

// PathStyle overrules the guess at what a path must name, for when that guess failed.
type PathStyle struct {
	Kind     Kind
	Relative bool
}

// World is what arguments can refer to.
type World struct {
	Mark    func() string  // returns a fresh marker each time
	Host    string         // for URLs and addresses
	Learned map[string]any // the ids that results have shown; see Learn
	Memory  *Memory        // what a Fix can take its value from
}

// Kind is what a string stands for.
type Kind string

// The kinds of string.
const (
	Free    Kind = "text"
	Enum    Kind = "enum"
	Shaped  Kind = "shaped" // a date, an address, an id
	Link    Kind = "url"
	File    Kind = "file"
	Folder  Kind = "folder"
	NewPath Kind = "new path" // where nothing is yet

	number Kind = "number"
)

// IsPath reports whether the string names something on disk.
func (k Kind) IsPath() bool { return k == File || k == Folder || k == NewPath }

// isText reports whether the string is neither a place nor one of a fixed few.
func (k Kind) isText() bool { return k == Free || k == Shaped }

// Slot is a string in a set of arguments.
type Slot struct {
	Pointer string // as in "/edits/0/text"
	Kind    Kind
	Value   string

	name   string // of the nearest field
	schema node
}

// Set is one set of arguments.
type Set struct {
	Values  map[string]any
	Slots   []Slot
	Numbers int   // how many numbers it holds
	Choices []int // how many alternatives there were at each choice

	numbers  []Slot
	switches []string // the pointers of its booleans
	optional []string // the pointers of the optional fields that it has
	absent   []string // and of those that it lacks
}

// HasPath reports whether one of the arguments names something on disk.
func (s Set) HasPath() bool {
	return slices.ContainsFunc(s.Slots, func(slot Slot) bool { return slot.Kind.IsPath() })
}

// HasText reports whether one of the arguments may take a plan's Word.
func (s Set) HasText() bool {
	return slices.ContainsFunc(s.Slots, func(slot Slot) bool { return slot.Kind.isText() })
}
