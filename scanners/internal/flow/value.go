// Package flow follows values through lowered code, and records where they end up. It judges nothing.
package flow

import (
	"cmp"
	"strings"

	"vet.invalid/vet/scanners/internal/syntax"
)

// Mark says where a value came from.
type Mark uint32

// The marks.
const (
	Argument    Mark = 1 << iota // a tool's argument, not quoted
	Environment                  // every variable, not one
	Credential                   // the content of a credential file
	Selected                     // only a part of one of the two above
	Downloaded                   // from the network
	Decoded                      // decoded from what the package itself ships
	FixedDate                    // the clock, compared with a date written in the code
	Sandbox                      // a sign of a container, a virtual machine or a debugger

	shipped    // opaque data from the package itself
	connection // a socket, a request or a client
	shell      // a running shell
	clock
	date
	tested // the answer to a question about the whole Environment
	varies // the text is one of several
)

const (
	secrets = Environment | Credential
	// carried are the marks that a value passes to whatever is made from it.
	carried = Argument | secrets | Selected | Downloaded | Decoded | FixedDate | Sandbox | shipped | clock | date | tested
)

// Has reports whether m has any of some marks.
func (m Mark) Has(some Mark) bool { return m&some != 0 }

// Hole stands for the unknown parts of a text.
const Hole = "\x00"

const maxText, maxItems, maxRef = 2000, 24, 120

// value is what is known of an expression.
type value struct {
	marks    Mark
	inner    Mark   // the marks of its fields and items
	text     string // with Holes; empty if nothing is known
	ref      string // its name outside the code that is read, such as "child_process.exec"
	host     string // where a connection leads
	secret   string // the path of a Credential
	function *function
	fields   map[string]*value
	items    []*value
	choices  map[string]*value // the table of which it is an unknown entry
	keywords bool
	promise  *value // what a call of this value resolves
}

type function struct {
	node             *syntax.Node
	module           *module
	results          map[string]*value // by what is known of the arguments
	running          bool
	queued, isServed bool
}

func (v *value) all() Mark { return v.marks | v.inner }

func (v *value) isConstant() bool {
	return v.text != "" && !v.marks.Has(varies) && !strings.Contains(v.text, Hole)
}

// absorb takes on the marks of other, less some.
func (v *value) absorb(other *value, except Mark) *value {
	v.marks |= other.all() & carried &^ except
	v.secret = cmp.Or(v.secret, other.secret)
	return v
}

// derived returns an unknown value that was made from others.
func derived(except Mark, from ...*value) *value {
	v := &value{}
	for _, other := range from {
		v.absorb(other, except)
	}
	return v
}

func (v *value) clone() *value {
	copied := *v
	return &copied
}

func (v *value) set(name string, field *value) {
	if v.fields == nil {
		v.fields = map[string]*value{}
	}
	v.fields[name] = field
	v.hold(field)
}

func (v *value) hold(part *value) {
	v.inner |= part.all() & carried
	v.secret = cmp.Or(v.secret, part.secret)
}

// field returns the first of some fields that v has, or an unknown value.
func (v *value) field(names ...string) *value {
	for _, name := range names {
		if found := v.fields[name]; found != nil {
			return found
		}
	}
	return &value{}
}

// join returns a value that may be a or b.
func join(a, b *value) *value {
	if a == nil || a == b {
		return b
	}
	v := a.clone()
	v.marks, v.inner = a.marks|b.marks, a.inner|b.inner
	if a.text != b.text {
		v.marks |= varies
		if a.text == "" || b.all().Has(Argument) && b.text != "" || CredentialService(b.text) != "" {
			v.text = b.text
		}
	}
	v.ref, v.host, v.secret, v.function = cmp.Or(a.ref, b.ref), cmp.Or(a.host, b.host), cmp.Or(a.secret, b.secret), cmp.Or(a.function, b.function)
	if len(a.fields) == 0 {
		v.fields = b.fields
	}
	if len(a.items) == 0 {
		v.items = b.items
	}
	return v
}

// anyItem returns what a loop over v would see.
func (v *value) anyItem() *value {
	var item *value
	for _, next := range v.items {
		item = join(item, next)
	}
	if item == nil {
		item = &value{}
	}
	return item.clone().absorb(v, 0)
}

func concat(separator string, parts ...*value) *value {
	v := derived(0, parts...)
	var text strings.Builder
	known := false
	for i, part := range parts {
		if v.marks |= part.marks & varies; i > 0 {
			text.WriteString(separator)
		}
		if known = known || part.text != ""; text.Len() <= maxText {
			text.WriteString(cmp.Or(part.text[:min(len(part.text), maxText)], Hole))
		}
	}
	if known {
		v.text = text.String()
	}
	return v
}

// at returns one of a call's positional arguments, or an unknown value.
func at(arguments []*value, i int) *value {
	if i >= 0 && i < len(arguments) && !arguments[i].keywords {
		return arguments[i]
	}
	return &value{}
}

func last(arguments []*value) *value {
	if len(arguments) == 0 {
		return &value{}
	}
	return arguments[len(arguments)-1]
}

type set map[string]bool

func setOf(list string) set {
	s := set{}
	for word := range strings.FieldsSeq(list) {
		s[word] = true
	}
	return s
}
