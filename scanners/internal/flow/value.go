package flow

import (
	"cmp"
	"strings"
)

// Hole stands for the unknown parts of a text.
const Hole = "\x00"

// Bounds on what is kept of one value.
const (
	maxText  = 2000
	maxItems = 24
	maxRef   = 120
)

// value is what is known of an expression. The zero value means that nothing is.
type value struct {
	taint      Taint
	innerTaint Taint  // of its fields and items
	text       string // with Holes; empty if nothing is known
	ref        string // its name outside the code that is read, such as "child_process.exec"
	host       string // where a connection leads
	secret     string // the path or the variable from which a Credential came

	function *function
	fields   map[string]*value
	items    []*value
	choices  map[string]*value // the table of which it is an unknown entry
	keywords bool              // whether its fields are a call's named arguments
	resolves *value            // the promise that a call of this value resolves
}

func unknown() *value { return &value{} }

// external returns something from outside the code that is read.
func external(ref string) *value {
	v := &value{ref: cmp.Or(synonyms[ref], ref)}
	if environments[v.ref] {
		v.taint = Environment
	}
	return v
}

// derivedFrom returns an unknown value that was made from others, and inherits their taint.
func derivedFrom(sources ...*value) *value {
	v := unknown()
	for _, source := range sources {
		v.inherit(source)
	}
	return v
}

// derivedWithout is like derivedFrom, but leaves out some taints.
func derivedWithout(lost Taint, sources ...*value) *value {
	v := derivedFrom(sources...)
	v.taint &^= lost
	return v
}

// inherit adds to v the taint that source passes on. It returns v.
func (v *value) inherit(source *value) *value {
	v.taint |= source.allTaint() & inherited
	v.secret = cmp.Or(v.secret, source.secret)
	return v
}

// hold notes that part is somewhere inside v.
func (v *value) hold(part *value) {
	v.innerTaint |= part.allTaint() & inherited
	v.secret = cmp.Or(v.secret, part.secret)
}

func (v *value) allTaint() Taint { return v.taint | v.innerTaint }

// isKnown reports whether more than its taint is known of v.
func (v *value) isKnown() bool { return v.text != "" || v.fields != nil || v.ref != "" }

// isConstant reports whether the whole text of v is known.
func (v *value) isConstant() bool {
	return v.text != "" && !v.taint.Has(varies) && !strings.Contains(v.text, Hole)
}

// isCallable reports whether v is one of the program's functions, or may be one of a library's.
func (v *value) isCallable() bool { return v.function != nil || v.ref != "" }

func (v *value) isConnection() bool { return v.taint.Has(connection) }

// clone returns a copy that shares its fields and items with v.
func (v *value) clone() *value {
	copied := *v
	return &copied
}

// withTaint returns a clone that has more taint.
func (v *value) withTaint(more Taint) *value {
	copied := v.clone()
	copied.taint |= more
	return copied
}

func (v *value) setField(name string, field *value) {
	if v.fields == nil {
		v.fields = map[string]*value{}
	}
	v.fields[name] = field
	v.hold(field)
}

// field returns the first of some fields that v has, or an unknown value.
func (v *value) field(names ...string) *value {
	for _, name := range names {
		if found := v.fields[name]; found != nil {
			return found
		}
	}
	return unknown()
}

// anyItem returns what a loop over v would see.
func (v *value) anyItem() *value {
	var item *value
	for _, next := range v.items {
		item = join(item, next)
	}
	if item == nil {
		return derivedFrom(v)
	}
	return item.clone().inherit(v)
}

// join returns a value that may be a or b. It has the taint of both. Of all else it keeps only one, as a rule that
// of a. If a is nil, it returns b.
func join(a, b *value) *value {
	if a == nil || a == b {
		return b
	}
	v := a.withTaint(b.taint)
	v.innerTaint |= b.innerTaint
	if a.text != b.text {
		v.taint |= varies
		if a.text == "" || hasTellingText(b) {
			v.text = b.text
		}
	}
	v.ref = cmp.Or(a.ref, b.ref)
	v.host = cmp.Or(a.host, b.host)
	v.secret = cmp.Or(a.secret, b.secret)
	v.function = cmp.Or(a.function, b.function)
	if len(a.fields) == 0 {
		v.fields = b.fields
	}
	if len(a.items) == 0 {
		v.items = b.items
	}
	return v
}

// hasTellingText reports whether a finding may depend on v's text: it holds a tool's argument, or names a credential.
func hasTellingText(v *value) bool {
	holdsArgument := v.allTaint().Has(Argument) && v.text != ""
	return holdsArgument || CredentialService(v.text) != ""
}

// concat returns the text of parts with a separator between them, and a Hole for each part that is unknown.
func concat(separator string, parts ...*value) *value {
	v := derivedFrom(parts...)
	var text strings.Builder
	anyKnown := false
	for i, part := range parts {
		v.taint |= part.taint & varies
		if part.text != "" {
			anyKnown = true
		}
		if i > 0 {
			text.WriteString(separator)
		}
		if text.Len() <= maxText {
			text.WriteString(cmp.Or(head(part.text, maxText), Hole))
		}
	}
	if anyKnown {
		v.text = text.String()
	}
	return v
}

// head returns the start of text, up to a length.
func head(text string, length int) string { return text[:min(len(text), length)] }

// at returns one of a call's positional arguments or of a list's items, or an unknown value.
func at(values []*value, i int) *value {
	if i >= 0 && i < len(values) && !values[i].keywords {
		return values[i]
	}
	return unknown()
}

// last returns the last of some values, which may be a call's named arguments, or an unknown value.
func last(values []*value) *value {
	if len(values) == 0 {
		return unknown()
	}
	return values[len(values)-1]
}
