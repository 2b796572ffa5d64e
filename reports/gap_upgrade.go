package reports

import (
	"strconv"
	"strings"
)

// upgradeGap reads a gap of a stored report that has only sentences. Such a report writes a tool's gap as
//
//	tool "search": never reached
//
// and that form is frozen with it. Nothing is guessed from any other sentence.
func upgradeGap(sentence string) Gap {
	unknown := Gap{Kind: GapUnknown, Message: sentence}
	rest, isTool := strings.CutPrefix(sentence, "tool ")
	if !isTool {
		return unknown
	}
	quoted, err := strconv.QuotedPrefix(rest)
	if err != nil {
		return unknown
	}
	tool, err := strconv.Unquote(quoted)
	if err != nil {
		return unknown
	}
	gap := Gap{Kind: GapTool, Tool: tool, Message: strings.TrimPrefix(rest[len(quoted):], ": ")}
	if gap.String() != sentence {
		return unknown
	}
	return gap
}
