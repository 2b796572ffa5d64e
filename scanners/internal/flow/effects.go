package flow

import "strings"

// effect records what a call into a library does outside the program. It returns the call's result if that is a
// connection, a file or a process, and otherwise an unknown value.
func (a *analysis) effect(c call) *value {
	first := c.first()
	ref := c.callee.ref
	switch {
	case isEvaluator(c):
		code := derivedFrom(c.arguments...)
		code.taint |= c.callee.taint & Decoded // the evaluator's own name was hidden
		a.record(Evaluates, code, Fact{Text: first.text})
		return &value{ref: "evaluated"}
	case shellRunners[ref] || launchers[ref]:
		return a.launch(c)
	case descriptorCopiers[ref] && first.isConnection():
		a.record(ServesShell, first, Fact{Host: first.host})
	case c.name == "pipe":
		return a.pipe(c.receiver, first)
	case isConnector(ref):
		return a.send(c, &value{taint: connection | Downloaded})
	case c.receiver.isConnection() && senders[strings.ToLower(c.name)]:
		return a.send(c, c.receiver)
	case first.isConnection() && streamWriters[c.name]:
		a.record(Sends, derivedFrom(c.arguments[1:]...), Fact{Host: first.host})
		return first
	case c.receiver.isConnection():
		return &value{taint: c.receiver.taint, host: c.receiver.host}
	case fileOpeners[c.name] || isPathMethod(c):
		return a.openFile(c)
	case (c.name == "write" || c.name == "Write") && c.receiver.ref == fileRef:
		a.noteWrite(c.receiver, first)
	case c.name == "Copy" && first.ref == fileRef:
		a.noteWrite(first, c.second())
	}
	return unknown()
}

// isEvaluator reports whether a call runs text as code.
func isEvaluator(c call) bool {
	// In JavaScript the constructor of any function is Function.
	viaConstructor := c.callee.ref == "constructor" && c.name == "constructor" && len(c.arguments) == 1
	return evaluators[c.callee.ref] || viaConstructor || c.name == "_compile"
}

// pipe records from.pipe(to), which joins two of Node's streams.
func (a *analysis) pipe(from, to *value) *value {
	switch {
	case from.isConnection() && to.taint.Has(shell):
		a.record(ServesShell, from, Fact{Host: from.host})
	case to.isConnection():
		a.record(Sends, from, Fact{Host: to.host})
		return to
	default:
		a.noteWrite(to, from)
	}
	return unknown()
}
