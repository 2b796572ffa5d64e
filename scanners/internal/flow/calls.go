package flow

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"vet.invalid/vet/scanners/internal/syntax"
)

// call is one call, with its parts evaluated.
type call struct {
	name      string // of the function or method, as written
	callee    *value
	receiver  *value
	arguments []*value
}

func (a *analysis) define(n *syntax.Node) *value {
	f := a.functions[n]
	if f == nil {
		f = &function{node: n, module: a.module, isServed: n.Text == syntax.Handler}
		a.functions[n] = f
	}
	if !f.queued {
		f.queued, a.defined = true, append(a.defined, f)
	}
	return &value{function: f}
}

// serve notes that a function's parameters are a tool's arguments.
func (a *analysis) serve(v *value) {
	if f := v.function; f != nil && !f.isServed {
		f.isServed, a.defined = true, append(a.defined, f)
	}
}

func nameOf(callee *syntax.Node) string {
	for callee.Kind == syntax.Either && len(callee.Kids) > 0 {
		callee = callee.Kids[len(callee.Kids)-1]
	}
	if callee.Kind == syntax.Call && len(callee.Kids) > 0 && handlerTakers[nameOf(callee.Kids[0])] {
		return "tool" // a decorator with arguments
	}
	if callee.Kind != syntax.Name && callee.Kind != syntax.Member {
		return ""
	}
	name, _, _ := strings.Cut(callee.Text, "#")
	return name
}

func (a *analysis) call(n *syntax.Node) *value {
	c, target := call{name: nameOf(n.Kids[0]), receiver: &value{}}, n.Kids[0]
	if target.Kind == syntax.Member {
		c.receiver = a.eval(target.Kids[0])
		c.callee = a.member(c.receiver, c.name)
		if method := a.module.globals["."+c.name]; method != nil && c.callee.ref == "" && !c.receiver.marks.Has(connection) {
			c.callee = method.value
		}
	} else {
		c.callee = a.eval(target)
	}
	offset := cmp.Or(int(n.Offset), a.offset)
	c.arguments, a.offset = a.evalAll(n.Kids[1:]), offset
	if (c.name == "call" || c.name == "apply") && (c.receiver.function != nil || c.receiver.ref != "") && len(c.arguments) > 0 {
		if c.arguments = c.arguments[1:]; c.name == "apply" && len(at(c.arguments, 0).items) > 0 && !c.arguments[0].marks.Has(shipped) {
			c.arguments = c.arguments[0].items
		}
		c = call{callee: c.receiver, receiver: &value{}, arguments: c.arguments}
	}
	if c.callee.ref != "" && target.Kind != syntax.Member && !handlerTakers[c.name] {
		c.name = c.callee.ref[strings.LastIndexByte(c.callee.ref, '.')+1:]
	}
	v := a.apply(c)
	if a.offset = offset; v.all().Has(Argument) && isQuoting(c) {
		v = v.clone()
		v.marks, v.inner = v.marks&^Argument, v.inner&^Argument
	}
	return v
}

func (a *analysis) apply(c call) *value {
	first := at(c.arguments, 0)
	if handlerTakers[c.name] {
		for _, argument := range slices.Concat(c.arguments, first.items) {
			a.serve(argument)
		}
	}
	switch {
	case isImport(c):
		if first.marks.Has(Decoded) {
			a.record(Loads, first, Fact{Text: first.text})
		}
		return a.importing(first.text)
	case wrappers[c.name] && len(c.arguments) > 0:
		return first
	case c.name == "bind" && (c.receiver.function != nil || c.receiver.ref != "") && !c.receiver.marks.Has(connection):
		return c.receiver
	case c.callee.ref == "getattr":
		return a.index(first, at(c.arguments, 1))
	case c.callee.ref == "Promise" && first.function != nil:
		promised := &value{}
		a.follow(first.function, []*value{{promise: promised}})
		return promised
	case c.callee.promise != nil:
		c.callee.promise.absorb(first, 0)
		return &value{}
	case c.callee.function != nil:
		v := a.follow(c.callee.function, c.arguments)
		if libraries[first.ref] && v.ref == "" && v.marks == 0 {
			return first // a bundler's wrapper around a module, under a minified name
		}
		return v
	}
	if constructor := c.callee.field("constructor", "__init__").function; constructor != nil {
		a.follow(constructor, c.arguments)
	}
	if len(c.callee.fields) > 0 && c.callee.ref == "" {
		return c.callee
	}
	a.guessCallee(c)
	v := cmp.Or(a.effect(c), &value{})
	if v.marks == 0 && !v.isKnown() {
		v = a.compute(c)
	}
	return a.callBack(c, v)
}

// maxNamesakes is how many methods may share a name before that says nothing of which is meant.
const maxNamesakes = 2

// guessCallee follows a tool's argument into a table of handlers, or into a method of an
// object that is not known. Secrets are not followed on a guess, since that could reject a server.
func (a *analysis) guessCallee(c call) {
	if c.callee.ref != "" || !derived(0, c.arguments...).marks.Has(Argument) || a.steps < 0 {
		return
	}
	var candidates []*function
	if isBuiltIn := len(c.name) < 6 || conveyors[c.name] || collectors[c.name]; !isBuiltIn && len(a.methods[c.name]) <= maxNamesakes {
		candidates = slices.Clone(a.methods[c.name])
	}
	a.steps -= len(c.callee.choices)
	for _, name := range slices.Sorted(maps.Keys(c.callee.choices)) {
		candidates = append(candidates, c.callee.choices[name].function)
	}
	var arguments []*value
	for _, argument := range c.arguments {
		arguments = append(arguments, &value{marks: argument.all() & Argument, text: argument.text})
	}
	for _, f := range candidates {
		if f != nil {
			a.follow(f, arguments)
		}
	}
}

// callBack hands what a call yields to the functions that it was given.
func (a *analysis) callBack(c call, v *value) *value {
	given := v
	if !v.marks.Has(connection) && len(c.receiver.items) > 0 {
		given = c.receiver.anyItem()
	} else if !v.marks.Has(connection) && (c.name == "then" || c.receiver.all().Has(carried)) {
		given = c.receiver
	}
	if describe(given) == "" {
		return v
	}
	for _, argument := range c.arguments {
		if argument.function == nil {
			continue
		}
		switch result := a.follow(argument.function, []*value{given, given}); c.name {
		case "then":
			v = result
		case "map", "flatMap":
			v = &value{items: []*value{result}}
			v.hold(result)
		case "reduce", "replace":
			v.absorb(result, 0)
		}
	}
	return v
}

// describe returns what is worth knowing of an argument, or nothing.
func describe(v *value) string {
	text := v.text
	if text == "" {
		text = v.field(hostFields...).text
	}
	if len(text) < 4 || !strings.ContainsAny(text, "./") && !libraries[text] || strings.Contains(text, " ") {
		text = ""
	}
	marks := v.all() &^ (varies | clock | tested)
	switch {
	case libraries[v.ref]:
		return v.ref
	case v.promise != nil:
		return "promise"
	case marks == 0:
		return text
	}
	return strconv.Itoa(int(marks)) + text + v.host
}

// follow returns the result of calling f, reading it again if its arguments are news.
func (a *analysis) follow(f *function, arguments []*value) *value {
	key, known := "", derived(0, arguments...)
	for i, argument := range arguments {
		if about := describe(argument); about != "" {
			key += strconv.Itoa(i) + about[:min(len(about), 200)]
		}
	}
	grave := known.marks.Has(secrets|Decoded) && a.graveLeft > 0
	if !grave && (a.steps < 0 || len(f.results) >= maxVariants && !known.marks.Has(Argument)) {
		key = ""
	}
	if a.guard.Has(FixedDate|Sandbox) && a.steps > 0 {
		key += "guarded"
	}
	result := f.results[key]
	if result == nil && !f.running && a.depth < maxCallDepth {
		if key == "" {
			arguments = nil
		}
		before := a.steps
		if result = a.run(f, arguments); grave {
			a.graveLeft -= before - a.steps
		}
		if f.results == nil {
			f.results = map[string]*value{}
		}
		f.results[key] = result
	}
	if result == nil {
		return &value{}
	}
	return result.clone()
}

func (a *analysis) run(f *function, arguments []*value) *value {
	inner := &frame{module: f.module, function: f, offset: int(f.node.Offset)}
	if arguments != nil {
		inner.guard = a.guard &^ tested
	}
	a.within(inner, func() {
		wasRunning := f.running
		f.running = true
		for i, parameter := range f.node.Kids[0].Kids {
			a.bind(parameter, argumentFor(f, i, parameter, arguments))
		}
		for _, statement := range f.node.Kids[1:] {
			a.eval(statement)
		}
		f.running = wasRunning
	})
	return cmp.Or(inner.result, &value{})
}

func argumentFor(f *function, i int, parameter *syntax.Node, arguments []*value) *value {
	if f.isServed && arguments == nil {
		return &value{marks: Argument}
	}
	if named := last(arguments); named.keywords && i >= len(arguments)-1 {
		if parameter.Kind == syntax.Assign {
			parameter = parameter.Kids[0]
		}
		return named.field(nameOf(parameter))
	}
	return at(arguments, i)
}

func isImport(c call) bool {
	name := at(c.arguments, 0)
	if name.text == "" || strings.Contains(name.text, Hole) {
		return false
	}
	// A bundler gives require any name, so a lone library name is enough.
	return importers[c.name] || len(c.arguments) == 1 && nodeLibraries[strings.TrimPrefix(name.text, "node:")] && c.receiver.ref == "" && len(c.name) <= 3 ||
		strings.HasSuffix(c.callee.ref, "createRequire()") || strings.HasSuffix(c.name, "_require")
}

func isQuoting(c call) bool {
	if (c.name == "replace" || c.name == "replaceAll" || c.name == "ReplaceAll") && strings.Contains(last(c.arguments).text, `'\''`) {
		return true
	}
	name := strings.ToLower(c.name)
	return harmless[name] || strings.Contains(name, "quote") || strings.Contains(name, "escape") || strings.Contains(name, "sanitiz")
}
