package flow

import (
	"cmp"
	"slices"

	"vet.invalid/vet/scanners/internal/syntax"
)

// eval reads a node, records what it does, and returns what is known of its value.
func (a *analysis) eval(n *syntax.Node) *value {
	a.steps--
	if n.Offset != 0 {
		a.offset = int(n.Offset)
	}
	switch n.Kind {
	case syntax.String:
		return a.stringLiteral(n.Text)
	case syntax.Number:
		return numberLiteral(n.Text)
	case syntax.Name:
		return a.lookup(n.Text)
	case syntax.Import:
		return a.importModule(n.Text)
	case syntax.Member:
		return a.member(a.eval(n.Kids[0]), n.Text)
	case syntax.Index:
		return a.index(a.eval(n.Kids[0]), a.eval(n.Kids[1]))
	case syntax.Call:
		return a.evalCall(n)
	case syntax.Object:
		return a.evalObject(n)
	case syntax.List:
		return a.evalList(n)
	case syntax.Concat:
		return a.evalConcat(n)
	case syntax.Either:
		return a.evalEither(n.Kids)
	case syntax.Compare:
		return compare(a.evalAll(n.Kids))
	case syntax.Compute:
		// The result is a number, which cannot be a command or a program.
		return derivedWithout(Argument|Downloaded, a.evalAll(n.Kids)...)
	case syntax.Func:
		return a.define(n)
	case syntax.Assign:
		v := a.eval(n.Kids[1])
		a.bind(n.Kids[0], v)
		return v
	case syntax.Return:
		returned := a.markIfFiltered(a.eval(n.Kids[0]))
		a.result = join(a.result, returned)
	case syntax.If:
		return a.evalIf(n)
	case syntax.Each:
		return a.eval(n.Kids[0]).anyItem()
	default:
		for _, kid := range n.Kids {
			a.eval(kid)
		}
	}
	return unknown()
}

func (a *analysis) evalAll(nodes []*syntax.Node) []*value {
	values := make([]*value, len(nodes))
	for i, n := range nodes {
		values[i] = a.eval(n)
	}
	return values
}

func (a *analysis) evalObject(n *syntax.Node) *value {
	object := &value{keywords: n.Text == syntax.Keywords, fields: map[string]*value{}}
	if n.Text != "" && !object.keywords {
		a.module.locals[n.Text] = &variable{value: object} // "this" or "self"
	}
	for _, kid := range n.Kids {
		if kid.Kind != syntax.Field {
			object.inherit(a.eval(kid))
			continue
		}
		field := a.eval(kid.Kids[0])
		object.setField(kid.Text, field)
		if field.function != nil {
			a.noteMethod(kid.Text, field.function)
		}
	}
	a.noteBlindCopy(object)
	describesTool := object.field("description", "Description", "inputSchema").isKnown()
	if describesTool {
		a.markAsHandler(object.field("run", "execute", "handler", "Handler", "callback", "cb"))
	}
	return object
}

// noteMethod keeps a method for guessCallee. One more than maxNamesakes is enough to show that a name is too common.
func (a *analysis) noteMethod(name string, f *function) {
	namesakes := a.methods[name]
	if len(namesakes) <= maxNamesakes && !slices.Contains(namesakes, f) {
		a.methods[name] = append(namesakes, f)
	}
}

func (a *analysis) evalList(n *syntax.Node) *value {
	// This many numbers may be the character codes of a payload.
	const manyNumbers = 12
	list := unknown()
	numbers := 0
	for _, kid := range n.Kids {
		item := a.eval(kid)
		list.hold(item)
		if len(list.items) < maxItems {
			list.items = append(list.items, item)
		}
		if kid.Kind == syntax.Number {
			numbers++
		}
	}
	if numbers >= manyNumbers {
		list.taint |= shipped
	}
	return list
}

func (a *analysis) evalConcat(n *syntax.Node) *value {
	var parts []*value
	for _, kid := range n.Kids {
		// An empty string would pass for an unknown one, and leave a Hole.
		if kid.Kind != syntax.String || kid.Text != "" {
			parts = append(parts, a.eval(kid))
		}
	}
	return concat("", parts...)
}

// evalEither reads all of some nodes, and returns the join of those that have a value.
func (a *analysis) evalEither(nodes []*syntax.Node) *value {
	var joined *value
	for _, n := range nodes {
		v := a.eval(n)
		if n.Kind != syntax.Block {
			joined = join(joined, v)
		}
	}
	return cmp.Or(joined, unknown())
}

// compare returns the answer to a question about operands. Its taint says only what kind of question that was.
func compare(operands []*value) *value {
	answer := derivedFrom(operands...)
	if answer.taint.Has(clock) && answer.taint.Has(date) {
		answer.taint |= FixedDate
	}
	if answer.taint.Has(Environment) {
		answer.taint |= environmentTest
	}
	answer.taint &= evasion | environmentTest
	return answer
}

// evalIf reads every branch, under the guard of the condition.
func (a *analysis) evalIf(n *syntax.Node) *value {
	condition := a.eval(n.Kids[0])
	if condition.taint.Has(evasion) {
		a.record(Checks, condition, Fact{})
	}
	outerGuard := a.guard
	resultBefore := a.result

	a.guard |= condition.taint & (evasion | environmentTest)
	a.branches++
	v := a.markIfFiltered(a.evalEither(n.Kids[1:]))
	a.branches--

	// After an early return, the rest of the function is under the same condition. An environmentTest always lasts,
	// since the rest of a loop that skips some variables is under it too.
	returnedEarly := a.result != resultBefore
	if !returnedEarly {
		a.guard = outerGuard | a.guard&environmentTest
	}
	return v
}

// markIfFiltered marks what comes from the environment as Selected, if the code is picking among the variables.
func (a *analysis) markIfFiltered(v *value) *value {
	if a.guard.Has(environmentTest) && v.allTaint().Has(Environment) && !environments[v.ref] {
		return v.withTaint(Selected)
	}
	return v
}
