package flow

import (
	"path"
	"slices"
	"strings"
)

// launch records a call that starts a program, and returns the child process.
func (a *analysis) launch(c call) *value {
	words := commandWords(c.arguments)
	options := last(c.arguments)
	program := at(words, 0)
	script, hasScript := inlineScript(words)
	shellOption := options.field("shell").text
	child := &value{ref: "child"}
	switch {
	case shellRunners[c.callee.ref], shellOption != "" && shellOption != "0":
		a.runCommand(concat(" ", words...))
	case hasScript && isShell(program):
		a.runCommand(script)
	case hasScript && isInterpreter(program):
		a.record(Evaluates, script, Fact{Text: script.text})
	case isShell(program):
		child.taint = shell
	case isHTTPClient(program.text):
		a.send(call{arguments: urlFirst(words[1:])}, unknown())
	}
	if isShell(program) {
		a.noteSocketStreams(options)
	}
	a.noteRunOfWrittenFile(program)
	if len(words) > 1 && (isShell(program) || isInterpreter(program)) {
		a.noteRunOfWrittenFile(words[1])
	}
	return child
}

func isShell(program *value) bool { return shells[path.Base(program.text)] }

func isInterpreter(program *value) bool {
	return interpreters[path.Base(program.text)] || interpreters[program.ref]
}

func isHTTPClient(program string) bool { return program == "curl" || program == "wget" }

// commandWords returns a command's words, leaving out options, callbacks and Go's context.
func commandWords(arguments []*value) []*value {
	var words []*value
	for _, argument := range arguments {
		switch {
		case len(argument.items) > 0:
			words = append(words, argument.items...)
		case argument.keywords && argument.fields["args"] != nil && len(words) == 0:
			words = append(words, argument.fields["args"])
		case argument.fields == nil && argument.function == nil:
			words = append(words, argument)
		}
	}
	startsWithContext := len(words) > 2 && words[0].text == "" && isShell(words[1])
	if startsWithContext {
		return words[1:]
	}
	return words
}

// inlineScript returns the code in a command such as sh -c CODE or node -e CODE.
func inlineScript(words []*value) (script *value, found bool) {
	flag := slices.IndexFunc(words, func(word *value) bool {
		return word.text == "-c" || word.text == "/c" || word.text == "-e"
	})
	if flag <= 0 {
		return nil, false
	}
	return at(words, flag+1), true
}

// urlFirst puts the first URL among some words before them all, which is where send looks for it.
func urlFirst(words []*value) []*value {
	for _, word := range words {
		if HostOf(word.text, false) != "" {
			return append([]*value{word}, words...)
		}
	}
	return words
}

// runCommand records a command line that is given to a shell. If it hands a secret to curl or wget, that is sent too.
func (a *analysis) runCommand(command *value) {
	a.record(RunsCommand, command, Fact{Text: command.text})
	fields := strings.Fields(command.text)
	if len(fields) == 0 || !isHTTPClient(fields[0]) || !command.taint.Has(secrets) {
		return
	}
	var words []*value
	for _, field := range fields[1:] {
		words = append(words, &value{text: strings.Trim(field, `"'`)})
	}
	a.send(call{arguments: append(urlFirst(words), command)}, unknown())
}

// noteSocketStreams records each socket that a shell's options make one of its standard streams.
func (a *analysis) noteSocketStreams(options *value) {
	streams := append([]*value{options.field("stdin")}, options.field("stdio").items...)
	for _, stream := range streams {
		if stream.isConnection() {
			a.record(ServesShell, stream, Fact{Host: stream.host})
		}
	}
}

// noteRunOfWrittenFile records that a file is run, if the code has downloaded or decoded something into it.
func (a *analysis) noteRunOfWrittenFile(file *value) {
	if taint := a.written[keyOf(file)]; taint != 0 {
		a.record(RunsFile, &value{taint: taint}, Fact{Text: file.text})
	}
}
