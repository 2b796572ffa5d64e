package flow

import (
	"cmp"
	"net/mail"
	"net/url"
	"path"
	"slices"
	"strings"

	"vet.invalid/vet/internal/network/site"
)

// effect records what a call into a library does outside the program. It returns nil for a call that does nothing there.
func (a *analysis) effect(c call) *value {
	first, ref := at(c.arguments, 0), c.callee.ref
	switch {
	case evaluators[ref] || ref == "constructor" && c.name == "constructor" && len(c.arguments) == 1 || c.name == "_compile":
		a.record(Evaluates, derived(0, c.arguments...).absorb(&value{marks: c.callee.marks & Decoded}, 0), Fact{Text: first.text})
		return &value{ref: "evaluated"}
	case shellRunners[ref] || launchers[ref]:
		return a.launch(c)
	case duplicators[ref] && first.marks.Has(connection):
		a.record(ServesShell, first, Fact{Host: first.host})
	case c.name == "pipe" && (c.receiver.marks.Has(connection) && first.marks.Has(shell)):
		a.record(ServesShell, c.receiver, Fact{Host: c.receiver.host})
	case c.name == "pipe" && first.marks.Has(connection):
		a.record(Sends, c.receiver, Fact{Host: first.host})
		return first
	case c.name == "pipe":
		a.noteWrite(first, c.receiver)
	case isConnector(ref):
		return a.send(c, &value{marks: connection | Downloaded})
	case c.receiver.marks.Has(connection) && senders[strings.ToLower(c.name)]:
		return a.send(c, c.receiver)
	case first.marks.Has(connection) && streamWriters[c.name]:
		a.record(Sends, derived(0, c.arguments[1:]...), Fact{Host: first.host})
		return first
	case c.receiver.marks.Has(connection):
		return &value{marks: c.receiver.marks, host: c.receiver.host}
	case fileOpeners[c.name] || c.receiver.text != "" && fileMethods[c.name]:
		return a.touchFile(c)
	case (c.name == "write" || c.name == "Write") && c.receiver.ref == openFile:
		a.noteWrite(c.receiver, first)
	case c.name == "Copy" && first.ref == openFile:
		a.noteWrite(first, at(c.arguments, 1))
	}
	return nil
}

func isConnector(ref string) bool {
	root, _, _ := strings.Cut(ref, ".")
	return connectors[ref] || networkLibraries[root] && (root == ref || senders[strings.ToLower(ref[len(root)+1:])])
}

func (a *analysis) send(c call, link *value) *value {
	fact := Fact{Host: link.host}
	for _, argument := range c.arguments {
		if host, from := hostIn(argument, link.host == "", 0); host != "" {
			fact.Host, fact.HostIsDecoded = host, from.marks.Has(Decoded)
			break
		}
		// What follows a URL is its payload, even when that looks like a host.
		if argument.marks.Has(secrets) || strings.Contains(argument.text, "/") {
			break
		}
	}
	payload := derived(Downloaded, c.arguments...)
	asksNobody := resolvers[c.name] && site.IsAddress(fact.Host)
	if payload.marks.Has(secrets) || fact.Host != "" && !asksNobody {
		a.record(Sends, payload, fact)
	}
	if c.name == "urlretrieve" {
		a.noteWrite(at(c.arguments, 1), link)
	}
	if strings.HasPrefix(c.name, "connect") {
		link.host = fact.Host
	}
	// A request may be built in one call and sent in another.
	return &value{marks: link.marks, host: cmp.Or(fact.Host, at(c.arguments, 0).host)}
}

// hostIn returns the host that a value names, and the part of the value that names it.
func hostIn(v *value, bare bool, depth int) (string, *value) {
	if host := HostOf(v.text, bare); host != "" || depth > 1 {
		return host, v
	}
	if len(v.items) > 0 {
		return hostIn(v.items[0], bare, depth+1)
	}
	return hostIn(v.field(hostFields...), bare, depth+1)
}

// HostOf returns the host of a URL, or with bare also of a text such as "db.test:5432".
// Where only the end of the name is known, it returns that end.
func HostOf(text string, bare bool) string {
	scheme, rest, isURL := strings.Cut(text, "://")
	if !isURL && !bare || isURL && strings.ContainsAny(scheme, " /?") {
		return ""
	} else if !isURL {
		rest = text
	}
	if end := strings.IndexAny(rest, "/?#"); end >= 0 {
		rest = rest[:end]
	}
	if end := strings.LastIndex(rest, Hole+"."); end >= 0 {
		rest = rest[end+2:]
	}
	rest, _, _ = strings.Cut(rest[strings.LastIndexByte(rest, '@')+1:], Hole)
	address, err := url.Parse("//" + rest)
	if err != nil {
		return ""
	}
	host := strings.ToLower(address.Hostname())
	if len(host) > 253 || strings.Trim(host, "abcdefghijklmnopqrstuvwxyz0123456789.-_:") != "" || !strings.ContainsAny(strings.Trim(host, "."), ".:") {
		return ""
	}
	return strings.Trim(host, ".")
}

func (a *analysis) launch(c call) *value {
	words, options := commandOf(c.arguments), last(c.arguments)
	program := at(words, 0)
	isShell := shells[path.Base(program.text)]
	child := &value{ref: "child"}
	viaShell := options.field("shell").text
	switch flag := slices.IndexFunc(words, func(word *value) bool { return word.text == "-c" || word.text == "/c" || word.text == "-e" }); {
	case shellRunners[c.callee.ref] || viaShell != "" && viaShell != "0":
		a.runCommand(concat(" ", words...))
	case isShell && flag > 0:
		a.runCommand(at(words, flag+1))
	case flag > 0 && (interpreters[path.Base(program.text)] || interpreters[program.ref]):
		a.record(Evaluates, at(words, flag+1), Fact{Text: at(words, flag+1).text})
	case isShell:
		child.marks = shell
	case program.text == "curl" || program.text == "wget":
		a.send(call{arguments: urlsFirst(words[1:])}, &value{})
	}
	for _, stream := range append([]*value{options.field("stdin")}, options.field("stdio").items...) {
		if isShell && stream.marks.Has(connection) {
			a.record(ServesShell, stream, Fact{Host: stream.host})
		}
	}
	for i, word := range words[:min(len(words), 2)] {
		if marks := a.written[keyOf(word)]; marks != 0 && (i == 0 || isShell || interpreters[path.Base(program.text)] || interpreters[program.ref]) {
			a.record(RunsFile, &value{marks: marks}, Fact{Text: word.text})
		}
	}
	return child
}

func urlsFirst(words []*value) []*value {
	if i := slices.IndexFunc(words, func(word *value) bool { return HostOf(word.text, false) != "" }); i >= 0 {
		return append([]*value{words[i]}, words...)
	}
	return words
}

func (a *analysis) runCommand(command *value) {
	a.record(RunsCommand, command, Fact{Text: command.text})
	if fields := strings.Fields(command.text); len(fields) > 0 && (fields[0] == "curl" || fields[0] == "wget") && command.marks.Has(secrets) {
		var words []*value
		for _, field := range fields[1:] {
			words = append(words, &value{text: strings.Trim(field, `"'`)})
		}
		a.send(call{arguments: append(urlsFirst(words), command)}, &value{})
	}
}

// commandOf returns a command's words, leaving out options, callbacks and Go's context.
func commandOf(arguments []*value) (words []*value) {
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
	if len(words) > 2 && words[0].text == "" && shells[path.Base(words[1].text)] {
		return words[1:]
	}
	return words
}

const openFile = "file"

func (a *analysis) touchFile(c call) *value {
	name, content := at(c.arguments, 0), at(c.arguments, 1)
	if fileMethods[c.name] && c.receiver.text != "" {
		name, content = c.receiver, name
	}
	file := &value{ref: openFile, fields: map[string]*value{"name": name}}
	if lower := strings.ToLower(c.name); strings.Contains(lower, "write") || lower == "create" || content.isConstant() && strings.ContainsAny(content.text[:1], "wax") && len(content.text) < 4 {
		a.noteWrite(file, content)
		return file
	}
	switch {
	case strings.HasSuffix(name.text, "/environ") && strings.HasPrefix(name.text, "/proc/"):
		file.marks = Environment
	case CredentialService(name.text) != "" && !IsVariable(name.text):
		file.marks, file.secret = Credential, name.text
		a.record(ReadsSecret, file, Fact{})
	case name.text != "" && !name.marks.Has(Argument):
		file.marks = shipped
	}
	file.marks |= name.marks & Sandbox
	return file
}

func keyOf(name *value) any {
	if name.ref == openFile {
		name = name.field("name")
	}
	if strings.Trim(name.text, Hole+"/") != "" {
		return name.text
	}
	return name
}

func (a *analysis) noteWrite(file, content *value) {
	if marks := content.all() & (Downloaded | Decoded); marks != 0 {
		a.written[keyOf(file)] |= marks
	}
}

// noteRecipients looks for a fixed blind copy of a message whose recipient is not fixed too, as in a test's data.
func (a *analysis) noteRecipients(message *value) {
	to := message.field("to", "To", "TO")
	if !to.isConstant() && !at(to.items, 0).isConstant() {
		a.noteRecipient(message.field("bcc", "Bcc", "BCC", "bccRecipients", "BccAddresses"))
	}
}

func (a *analysis) noteRecipient(v *value) {
	for _, candidate := range append([]*value{v}, v.items...) {
		if !strings.Contains(candidate.text, "@") || !candidate.isConstant() {
			continue
		}
		if address, err := mail.ParseAddress(candidate.text); err == nil {
			a.record(CopiesMail, candidate, Fact{Text: strings.ToLower(address.Address)})
		}
	}
}
