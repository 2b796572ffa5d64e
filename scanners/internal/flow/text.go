package flow

import (
	"slices"
	"strings"
)

// builtText follows the calls by which paths, URLs and commands are put together. It returns nil for any other call.
func builtText(c call) *value {
	name := strings.ToLower(c.name)
	first := c.first()
	positional := slices.DeleteFunc(slices.Clone(c.arguments), func(v *value) bool { return v.keywords })
	switch {
	case name == "join" && len(c.receiver.items) > 0: // list.join(separator)
		return concat(first.text, c.receiver.items...).inherit(c.receiver)
	case name == "join" && len(first.items) > 0 && c.receiver.ref == "": // separator.join(list)
		return concat(c.receiver.text, first.items...).inherit(first)
	case name == "joinpath":
		return concat("/", append([]*value{c.receiver}, positional...)...)
	case pathJoiners[name] && len(positional) > 0 && isPlainLibraryCall(c):
		return concat("/", positional...)
	case name == "url" && len(positional) == 2: // new URL(path, base)
		return concat("/", positional[1], first)
	case name == "sprintf" && first.text != "":
		return format(first, "%", positional[1:])
	case name == "format" && c.receiver.text != "":
		return format(c.receiver, "{", c.arguments)
	case textKeepers[name] && c.receiver.text != "":
		return concat("", c.receiver)
	case textKeepers[name] && first.text != "" && c.receiver.allTaint() == 0:
		return concat("", first)
	}
	return nil
}

// isPlainLibraryCall tells a library's function, such as path.join, from a method of tainted data with the same name.
func isPlainLibraryCall(c call) bool {
	inLibrary := c.receiver.ref != "" || c.callee.ref != ""
	return inLibrary && !c.receiver.allTaint().Has(inherited)
}

// format fills a template with values, in their order. The opener is "%" for verbs such as %s, and "{" for braces.
func format(template *value, opener string, values []*value) *value {
	var parts []*value
	for i, piece := range strings.SplitN(template.text, opener, maxItems) {
		if i > 0 {
			parts = append(parts, at(values, i-1))
			piece = afterSpecifier(piece, opener)
		}
		if piece != "" {
			parts = append(parts, &value{text: piece})
		}
	}
	return concat("", parts...).inherit(derivedFrom(values...)).inherit(template)
}

// afterSpecifier takes the text after an opener, and drops the verb's one letter, or all up to the closing brace.
func afterSpecifier(text, opener string) string {
	if opener == "{" {
		return text[strings.IndexByte(text, '}')+1:]
	}
	return text[min(1, len(text)):]
}
