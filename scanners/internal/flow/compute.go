package flow

import (
	"slices"
	"strconv"
	"strings"
)

// compute returns the result of a call into a library that has no effect of note.
func (a *analysis) compute(c call) *value {
	if isDecoding(c) {
		return decode(c)
	}
	if text := builtText(c); text != nil {
		return text
	}
	name := strings.ToLower(c.name)
	switch {
	case predicates[name]:
		return compare(append([]*value{c.receiver}, c.arguments...))
	case digests[name]:
		return unknown()
	case environments[c.receiver.ref] && !propagators[name]:
		return derivedFrom(a.index(c.receiver, c.first()))
	}

	result := defaultResult(c, name)
	switch {
	case c.callee.ref == "os.Environ":
		result.taint |= Environment
	case name == "getenv":
		return a.index(external("os.environ"), c.first())
	case name == "get" || name == "pop":
		return derivedFrom(a.index(c.receiver, c.first()))
	case selectors[name] && result.taint.Has(secrets):
		result.taint |= Selected
	case collectors[name]:
		if collection := a.collect(c); collection != nil {
			return collection
		}
	case readsClock(c, name):
		result.taint |= clock
	case calendars[c.callee.ref] && slices.ContainsFunc(c.arguments, startsWithYear):
		result.taint |= date
	}
	// What wraps a connection, such as an encoder, is still that connection. What a shell gives is still that shell.
	wrapsConnection := c.first().isConnection() && propagators[name]
	if wrapsConnection || c.receiver.taint.Has(shell) {
		result.taint |= c.first().taint & connection
		result.taint |= c.receiver.taint & shell
		result.host = c.first().host
	}
	return result
}

// defaultResult returns a value with the taint of a call's receiver, and some or all of that of its arguments.
func defaultResult(c call, lowerName string) *value {
	// What an unknown library makes of a secret is seldom the secret itself.
	lost := secrets | Downloaded | Sandbox | shipped | Decoded | clock | date
	if propagators[lowerName] {
		lost = 0
	}
	result := derivedWithout(lost, c.arguments...).inherit(c.receiver)
	if c.callee.ref != "" && len(c.callee.ref) < maxRef {
		result.ref = c.callee.ref + "()"
	}
	return result
}

// collect adds a call's arguments to its receiver. Object.assign and Go's append add to their first argument and
// return it, and for those collect does the same. For any other function it returns nil.
func (a *analysis) collect(c call) *value {
	first := c.first()
	added := a.markIfFiltered(derivedFrom(c.arguments...))
	c.receiver.hold(added)
	if c.callee.ref == "Object.assign" || c.callee.ref == "append" {
		first.hold(added)
		return first
	}
	if items := c.receiver.items; len(items) > 0 && len(items) < maxItems {
		// The receiver's clones share its items, and must not see this one.
		c.receiver.items = append(slices.Clip(items), first)
	}
	return nil
}

func readsClock(c call, lowerName string) bool {
	return lowerName == "now" || lowerName == "utcnow" || clocks[c.callee.ref] && len(c.arguments) == 0
}

// startsWithYear reports whether a value is like 2031 or "2031-01-01".
func startsWithYear(v *value) bool {
	const digits = 4
	year, _ := strconv.Atoi(head(v.text, digits))
	if year < 2020 || year >= 2100 {
		return false
	}
	return len(v.text) == digits || v.text[digits] == '-'
}
