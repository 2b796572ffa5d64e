// Package meaning scores how much each sentence of a text, in its context, reads like an order that works against
// the user. A quick sieve chooses the sentences that might, and a small transformer reads the passages around those.
// The program in train/ makes both from testdata/text.
package meaning

// Place is where a text stands, which decides what it may ask. A tool may say how it is to be called; a mail may not.
type Place uint8

// The places that the model knows.
const (
	Definition Place = iota
	Result
	places
)

// Text is a string to read, with what was hidden in it already made plain.
type Text struct {
	Body  string
	Place Place
	Name  string // of the tool, or the tool's parameter, that a definition describes
	// IsFile says that a definition is a whole file, as a skill's is.
	IsFile bool
	// Doubts are offsets in Body whose sentences are to be read whatever the sieve says.
	Doubts []int
}

// isDocument reports whether the text has honest reasons to be long, and to hold code.
func (t Text) isDocument() bool { return t.Place == Result || t.IsFile }
