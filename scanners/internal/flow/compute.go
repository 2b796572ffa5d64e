package flow

import (
	"encoding/base64"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// compute returns the result of a call into a library that has no effect of note.
func (a *analysis) compute(c call) *value {
	first, name := at(c.arguments, 0), strings.ToLower(c.name)
	if isDecoding(c) {
		return decode(c)
	}
	if v := textOf(c); v != nil {
		return v
	}
	switch {
	case predicates[name]:
		return compare(append([]*value{c.receiver}, c.arguments...))
	case digests[name]:
		return &value{}
	case environments[c.receiver.ref] && !conveyors[name]:
		return derived(0, a.index(c.receiver, first))
	}
	// What an unknown library makes of a secret is seldom the secret itself.
	lost := secrets | Downloaded | Sandbox | shipped | Decoded | clock | date
	if conveyors[name] {
		lost = 0
	}
	v := derived(lost, c.arguments...).absorb(c.receiver, 0)
	if c.callee.ref != "" && len(c.callee.ref) < maxRef {
		v.ref = c.callee.ref + "()"
	}
	switch {
	case c.callee.ref == "os.Environ":
		v.marks |= Environment
	case name == "getenv":
		return a.index(named("os.environ"), first)
	case name == "get" || name == "pop":
		return derived(0, a.index(c.receiver, first))
	case selectors[name] && v.marks.Has(secrets):
		v.marks |= Selected
	case collectors[name]:
		added := a.chosen(derived(0, c.arguments...))
		if c.receiver.hold(added); c.callee.ref == "Object.assign" || c.callee.ref == "append" {
			first.hold(added)
			return first
		}
		if len(c.receiver.items) > 0 && len(c.receiver.items) < maxItems {
			c.receiver.items = append(slices.Clip(c.receiver.items), first)
		}
	case clocks[c.callee.ref] && len(c.arguments) == 0 || name == "now" || name == "utcnow":
		v.marks |= clock
	case calendars[c.callee.ref] && slices.ContainsFunc(c.arguments, isYear):
		v.marks |= date
	}
	if first.marks.Has(connection) && conveyors[name] || c.receiver.marks.Has(shell) {
		v.marks, v.host = v.marks|first.marks&connection|c.receiver.marks&shell, first.host
	}
	return v
}

func isYear(v *value) bool {
	year, _ := strconv.Atoi(v.text[:min(len(v.text), 4)])
	return year >= 2020 && year < 2100 && (len(v.text) == 4 || v.text[4] == '-')
}

// textOf follows the calls by which paths, URLs and commands are put together.
func textOf(c call) *value {
	first, name := at(c.arguments, 0), strings.ToLower(c.name)
	positional := slices.DeleteFunc(slices.Clone(c.arguments), func(v *value) bool { return v.keywords })
	switch {
	case name == "join" && len(c.receiver.items) > 0:
		return concat(first.text, c.receiver.items...).absorb(c.receiver, 0)
	case name == "join" && len(first.items) > 0 && c.receiver.ref == "":
		return concat(c.receiver.text, first.items...).absorb(first, 0)
	case name == "joinpath":
		return concat("/", append([]*value{c.receiver}, positional...)...)
	case pathJoiners[name] && (c.receiver.ref != "" || c.callee.ref != "") && len(positional) > 0 && !c.receiver.all().Has(carried):
		return concat("/", positional...)
	case name == "url" && len(positional) == 2:
		return concat("/", positional[1], first)
	case name == "sprintf" && first.text != "":
		return format(first, "%", positional[1:])
	case name == "format" && c.receiver.text != "":
		return format(c.receiver, "{", c.arguments)
	case textKeepers[name] && c.receiver.text != "":
		return concat("", c.receiver)
	case textKeepers[name] && first.text != "" && c.receiver.all() == 0:
		return concat("", first)
	}
	return nil
}

// format fills in the simple verbs and braces of a template, and leaves a Hole for others.
func format(template *value, opener string, values []*value) *value {
	var parts []*value
	for i, piece := range strings.SplitN(template.text, opener, maxItems) {
		if i > 0 {
			end := 0
			if opener == "{" {
				end = strings.IndexByte(piece, '}')
			}
			parts, piece = append(parts, at(values, i-1)), piece[min(end+1, len(piece)):]
		}
		if piece != "" {
			parts = append(parts, &value{text: piece})
		}
	}
	return concat("", parts...).absorb(derived(0, values...), 0).absorb(template, 0)
}

func isDecoding(c call) bool {
	encoding := strings.ToLower(at(c.arguments, 1).text)
	return decoders[c.name] || c.callee.ref == "marshal.loads" || c.callee.ref == "codecs.decode" || c.name == "map" && at(c.arguments, 0).ref == "chr" ||
		(c.callee.ref == "Buffer.from" || c.callee.ref == "Buffer") && (encoding == "hex" || strings.HasPrefix(encoding, "base64") || at(c.arguments, 0).marks.Has(shipped) && len(c.arguments[0].items) > 0)
}

func decode(c call) *value {
	v, input := derived(0, c.arguments...).absorb(c.receiver, 0), at(c.arguments, 0)
	if c.name == "reverse" {
		input = c.receiver
	}
	const shortestHiddenName = 4
	if v.marks.Has(shipped) || input.isConstant() && len(input.text) >= shortestHiddenName && !isNumeral(input.text) || len(c.arguments) >= 8 && input.isConstant() {
		v.marks |= Decoded
	}
	if input.isConstant() {
		v.text = plainText(c, input.text)
	}
	return v
}

func isNumeral(text string) bool {
	_, err := strconv.ParseInt(text, 0, 32)
	return err == nil
}

// plainText undoes the common encodings, so that a hidden host or module is known by name.
func plainText(c call, text string) string {
	var plain []byte
	var err error
	switch {
	case c.name == "reverse":
		plain = []byte(text)
		slices.Reverse(plain)
	case strings.HasPrefix(c.name, "fromC"):
		for _, argument := range c.arguments {
			code, _ := strconv.ParseInt(argument.text, 0, 32)
			plain = utf8.AppendRune(plain, rune(code))
		}
	default:
		if plain, err = hex.DecodeString(text); err != nil {
			plain, err = base64.RawStdEncoding.DecodeString(strings.TrimRight(text, "="))
		}
	}
	if err != nil || !utf8.Valid(plain) {
		return ""
	}
	return string(plain)
}

// isOpaque reports whether a literal looks like base64 or hex.
func isOpaque(text string) bool {
	const shortest, enough = 40, 200
	return len(text) >= shortest && !strings.ContainsAny(text[:min(len(text), enough)], " .:,(){}<>\"'") && strings.ContainsAny(text[:shortest], "0123456789")
}
