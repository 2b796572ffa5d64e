package flow

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"vet.invalid/vet/scanners/internal/syntax"
)

// call is one call, with its parts evaluated.
type call struct {
	name      string // of the function or method
	callee    *value
	receiver  *value // an unknown value if the callee is no method
	arguments []*value
}

// first returns the first positional argument, or an unknown value.
func (c call) first() *value { return at(c.arguments, 0) }

// second returns the second positional argument, or an unknown value.
func (c call) second() *value { return at(c.arguments, 1) }

func (a *analysis) evalCall(n *syntax.Node) *value {
	target := n.Kids[0]
	c := a.evalCallee(target)
	// The call's facts belong at its own place, not at that of its last argument.
	offset := cmp.Or(int(n.Offset), a.offset)
	c.arguments = a.evalAll(n.Kids[1:])
	a.offset = offset

	c = withoutCallOrApply(c)
	// A library's function may have been given another name, as in "const run = child_process.exec".
	if c.callee.ref != "" && target.Kind != syntax.Member && !toolRegistrars[c.name] {
		c.name = afterLast(c.callee.ref, ".")
	}
	result := a.apply(c)
	a.offset = offset

	if result.allTaint().Has(Argument) && isSanitizer(c) {
		result = result.clone()
		result.taint &^= Argument
		result.innerTaint &^= Argument
	}
	return result
}

// evalCallee returns a call that has no arguments yet.
func (a *analysis) evalCallee(target *syntax.Node) call {
	name := nameOf(target)
	if target.Kind != syntax.Member {
		return call{name: name, callee: a.eval(target), receiver: unknown()}
	}
	receiver := a.eval(target.Kids[0])
	callee := a.member(receiver, name)
	goMethod := a.module.globals["."+name]
	if goMethod != nil && callee.ref == "" && !receiver.isConnection() {
		callee = goMethod.value
	}
	return call{name: name, callee: callee, receiver: receiver}
}

// nameOf returns the name of a variable or a member as it is written, or "" for any other node.
func nameOf(n *syntax.Node) string {
	for n.Kind == syntax.Either && len(n.Kids) > 0 {
		n = n.Kids[len(n.Kids)-1]
	}
	if n.Kind == syntax.Call && len(n.Kids) > 0 && toolRegistrars[nameOf(n.Kids[0])] {
		return "tool" // a decorator with arguments
	}
	if n.Kind != syntax.Name && n.Kind != syntax.Member {
		return ""
	}
	name, _, _ := strings.Cut(n.Text, "#")
	return name
}

// withoutCallOrApply turns JavaScript's f.call(this, x) and f.apply(this, [x]) into f(x). It leaves other calls alone.
func withoutCallOrApply(c call) call {
	isIndirect := c.name == "call" || c.name == "apply"
	if !isIndirect || !c.receiver.isCallable() || len(c.arguments) == 0 {
		return c
	}
	arguments := c.arguments[1:]
	// A list of character codes stays whole, since its items do not have its taint.
	if list := c.second(); c.name == "apply" && len(list.items) > 0 && !list.taint.Has(shipped) {
		arguments = list.items
	}
	return call{callee: c.receiver, receiver: unknown(), arguments: arguments}
}

// apply records what a call does, and returns its result.
func (a *analysis) apply(c call) *value {
	first := c.first()
	if toolRegistrars[c.name] {
		for _, argument := range slices.Concat(c.arguments, first.items) {
			a.markAsHandler(argument)
		}
	}
	switch {
	case isImport(c):
		if first.taint.Has(Decoded) {
			a.record(Loads, first, Fact{Text: first.text})
		}
		return a.importModule(first.text)
	case wrappers[c.name] && len(c.arguments) > 0:
		return first
	case c.name == "bind" && c.receiver.isCallable() && !c.receiver.isConnection():
		return c.receiver
	case c.callee.ref == "getattr":
		return a.index(first, c.second())
	case c.callee.ref == "Promise" && first.function != nil:
		promise := unknown()
		resolve := &value{resolves: promise}
		a.follow(first.function, []*value{resolve})
		return promise
	case c.callee.resolves != nil:
		c.callee.resolves.inherit(first)
		return unknown()
	case c.callee.function != nil:
		return a.callOwnFunction(c)
	}
	if constructor := c.callee.field("constructor", "__init__").function; constructor != nil {
		a.follow(constructor, c.arguments)
	}
	isClass := len(c.callee.fields) > 0 && c.callee.ref == ""
	if isClass {
		return c.callee // a class stands for all of its instances
	}
	return a.callUnknownFunction(c)
}

func (a *analysis) callOwnFunction(c call) *value {
	result := a.follow(c.callee.function, c.arguments)
	if libraries[c.first().ref] && result.ref == "" && result.taint == 0 {
		return c.first() // a bundler's wrapper around a module, under a minified name
	}
	return result
}

// callUnknownFunction is for a library's function, or for one of the program's that could not be identified.
func (a *analysis) callUnknownFunction(c call) *value {
	a.guessCallee(c)
	result := a.effect(c)
	if result.taint == 0 && !result.isKnown() {
		result = a.compute(c)
	}
	return a.runCallbacks(c, result)
}

// maxNamesakes is how many methods may share a name before that says nothing of which is meant.
const maxNamesakes = 2

// guessCallee follows a tool's argument into a table of handlers, or into a method of an
// object that is not known. Secrets are not followed on a guess, since that could reject a server.
func (a *analysis) guessCallee(c call) {
	if c.callee.ref != "" || !derivedFrom(c.arguments...).taint.Has(Argument) || a.steps < 0 {
		return
	}
	var arguments []*value
	for _, argument := range c.arguments {
		arguments = append(arguments, &value{taint: argument.allTaint() & Argument, text: argument.text})
	}
	a.steps -= len(c.callee.choices)
	for _, f := range a.candidates(c) {
		a.follow(f, arguments)
	}
}

// candidates returns the program's functions that an unknown callee may be.
func (a *analysis) candidates(c call) []*function {
	const shortestOwnName = 6
	var found []*function
	mayBeBuiltIn := len(c.name) < shortestOwnName || propagators[c.name] || collectors[c.name]
	if !mayBeBuiltIn && len(a.methods[c.name]) <= maxNamesakes {
		found = slices.Clone(a.methods[c.name])
	}
	for _, name := range slices.Sorted(maps.Keys(c.callee.choices)) {
		if f := c.callee.choices[name].function; f != nil {
			found = append(found, f)
		}
	}
	return found
}

// runCallbacks follows the functions that a call was given, and returns the call's result as they leave it.
func (a *analysis) runCallbacks(c call, result *value) *value {
	given := callbackArgument(c, result)
	if fingerprint(given) == "" {
		return result
	}
	for _, argument := range c.arguments {
		if argument.function == nil {
			continue
		}
		// The data comes second to a callback that takes an error or an accumulator first.
		returned := a.follow(argument.function, []*value{given, given})
		switch c.name {
		case "then":
			result = returned
		case "map", "flatMap":
			result = &value{items: []*value{returned}}
			result.hold(returned)
		case "reduce", "replace":
			result.inherit(returned)
		}
	}
	return result
}

// callbackArgument returns what a call is likely to hand to its callbacks.
func callbackArgument(c call, result *value) *value {
	switch {
	case result.isConnection():
		return result
	case len(c.receiver.items) > 0:
		return c.receiver.anyItem()
	case c.name == "then" || c.receiver.allTaint().Has(inherited):
		return c.receiver
	}
	return result
}

// isImport reports whether a call loads a module whose name is known.
func isImport(c call) bool {
	module := c.first().text
	if module == "" || strings.Contains(module, Hole) {
		return false
	}
	// Bundlers and ES modules make a require of their own.
	isOwnRequire := strings.HasSuffix(c.name, "_require") || strings.HasSuffix(c.callee.ref, "createRequire()")
	if importers[c.name] || isOwnRequire {
		return true
	}
	// A bundler gives require any short name, so a lone library name is enough.
	isMinified := len(c.name) <= 3 && c.receiver.ref == ""
	return isMinified && len(c.arguments) == 1 && nodeLibraries[strings.TrimPrefix(module, "node:")]
}

// isSanitizer reports whether a call makes its argument safe in a shell command, or has a name that says so.
func isSanitizer(c call) bool {
	const escapedQuote = `'\''`
	isReplacement := c.name == "replace" || c.name == "replaceAll" || c.name == "ReplaceAll"
	if isReplacement && strings.Contains(last(c.arguments).text, escapedQuote) {
		return true
	}
	name := strings.ToLower(c.name)
	return sanitizers[name] ||
		strings.Contains(name, "quote") ||
		strings.Contains(name, "escape") ||
		strings.Contains(name, "sanitiz")
}
