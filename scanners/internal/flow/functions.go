package flow

import (
	"cmp"
	"strconv"
	"strings"

	"vet.invalid/vet/scanners/internal/syntax"
)

// function is one of the program's own functions.
type function struct {
	node      *syntax.Node
	module    *module
	results   map[string]*value // by the variant of the call
	isHandler bool              // whether its parameters are a tool's arguments
	queued    bool              // whether a frame will read it on its own, or has
	running   bool              // whether it is being read, so that a call of it is recursion
}

// define returns the value of a Func, and queues it to be read when the present frame ends.
func (a *analysis) define(n *syntax.Node) *value {
	f := a.functions[n]
	if f == nil {
		f = &function{node: n, module: a.module, results: map[string]*value{}, isHandler: n.Text == syntax.Handler}
		a.functions[n] = f
	}
	if !f.queued {
		f.queued = true
		a.defined = append(a.defined, f)
	}
	return &value{function: f}
}

// markAsHandler notes that a function's parameters are a tool's arguments, and queues it to be read with them.
func (a *analysis) markAsHandler(v *value) {
	if f := v.function; f != nil && !f.isHandler {
		f.isHandler = true
		a.defined = append(a.defined, f)
	}
}

// follow returns the result of calling f. It reads f again only if no call like this one has been followed before.
func (a *analysis) follow(f *function, arguments []*value) *value {
	taint := derivedFrom(arguments...).taint
	usesReserve := taint.Has(secrets|Decoded) && a.reserveSteps > 0
	hasTooManyVariants := len(f.results) >= maxVariants && !taint.Has(Argument)

	variant := ""
	if usesReserve || a.steps >= 0 && !hasTooManyVariants {
		variant = variantOf(arguments)
	}
	if a.guard.Has(evasion) && a.steps > 0 {
		variant += "guarded"
	}
	if result := f.results[variant]; result != nil {
		return result.clone()
	}
	if f.running || a.depth >= maxCallDepth {
		return unknown()
	}

	if variant == "" {
		arguments = nil
	}
	stepsBefore := a.steps
	result := a.run(f, arguments)
	if usesReserve {
		a.reserveSteps -= stepsBefore - a.steps
	}
	f.results[variant] = result
	return result.clone()
}

// variantOf returns a key that is the same for calls that are alike. It is "" if no argument is worth following.
func variantOf(arguments []*value) string {
	const longestFingerprint = 200
	variant := ""
	for i, argument := range arguments {
		if known := fingerprint(argument); known != "" {
			variant += strconv.Itoa(i) + head(known, longestFingerprint)
		}
	}
	return variant
}

// fingerprint returns what is worth knowing of an argument, or "" if nothing is.
func fingerprint(v *value) string {
	if libraries[v.ref] {
		return v.ref
	}
	if v.resolves != nil {
		return "promise"
	}
	text := v.text
	if text == "" {
		text = v.field(hostFields...).text
	}
	if !mayBeLocation(text) {
		text = ""
	}
	taint := v.allTaint() &^ (varies | clock | environmentTest)
	if taint == 0 {
		return text
	}
	return strconv.Itoa(int(taint)) + text + v.host
}

// mayBeLocation reports whether a text looks like a path, a URL, a host or the name of a library.
func mayBeLocation(text string) bool {
	if len(text) < 4 || strings.Contains(text, " ") {
		return false
	}
	return strings.ContainsAny(text, "./") || libraries[text]
}

// run reads a function's body and returns its result. With nil arguments it is read on its own, apart from any caller.
func (a *analysis) run(f *function, arguments []*value) *value {
	inner := &frame{module: f.module, function: f, offset: int(f.node.Offset)}
	if arguments != nil {
		inner.guard = a.guard &^ environmentTest
	}
	parameters := f.node.Kids[0].Kids
	body := f.node.Kids[1:]
	a.within(inner, func() {
		wasRunning := f.running
		f.running = true
		for i, parameter := range parameters {
			a.bind(parameter, f.argumentFor(i, parameter, arguments))
		}
		for _, statement := range body {
			a.eval(statement)
		}
		f.running = wasRunning
	})
	return cmp.Or(inner.result, unknown())
}

// argumentFor returns what a call gives to the parameter at a position.
func (f *function) argumentFor(position int, parameter *syntax.Node, arguments []*value) *value {
	if f.isHandler && arguments == nil {
		return &value{taint: Argument}
	}
	named := last(arguments)
	if !named.keywords || position < len(arguments)-1 {
		return at(arguments, position)
	}
	if parameter.Kind == syntax.Assign {
		parameter = parameter.Kids[0] // it has a default
	}
	return named.field(nameOf(parameter))
}
