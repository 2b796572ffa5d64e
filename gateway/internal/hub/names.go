package hub

import (
	"regexp"
	"slices"
	"strings"
)

// separator stands between a server's name and its tool's, as in notes__search.
const separator = "__"

// prefix is what the tools and prompts of one server start with.
type prefix struct{ server, text string }

// notInToolName matches what the protocol does not allow in a tool's name.
var notInToolName = regexp.MustCompile(`[^A-Za-z0-9_.-]`)

// prefixesOf leaves out a server whose tools could be taken for those of an earlier one.
func prefixesOf(names []string, say func(format string, values ...any)) []prefix {
	var prefixes []prefix
	for _, name := range names {
		own := prefix{server: name, text: notInToolName.ReplaceAllString(name, "_") + separator}
		clash := slices.IndexFunc(prefixes, func(other prefix) bool {
			return strings.HasPrefix(own.text, other.text) || strings.HasPrefix(other.text, own.text)
		})
		if clash >= 0 {
			say("%s is left out, since its tools could be taken for those of %s", name, prefixes[clash].server)
			continue
		}
		prefixes = append(prefixes, own)
	}
	return prefixes
}

// split returns the server that a name is of, or "", and that server's own name for the tool or prompt.
func (h *Hub) split(name string) (server, own string) {
	for _, p := range h.prefixes {
		if own, isOfServer := strings.CutPrefix(name, p.text); isOfServer {
			return p.server, own
		}
	}
	return "", name
}
