package labels

import (
	"vet.invalid/vet/internal/mcp/surface"
	"vet.invalid/vet/internal/text/words"
)

const (
	readingVerbs = "get list read search find fetch query lookup look describe show view browse navigate open visit " +
		"download retrieve check count scrape crawl extract resolve inspect explain"
	changingVerbs = "create add put set update edit write delete remove send post reply forward share publish upload " +
		"push merge move rename transfer pay invite grant execute run submit insert save replace close cancel out"
)

// IsNamedForReading reports whether a tool's name says that it only reads, as "get_issue" does.
func IsNamedForReading(tool string) bool {
	return words.Any(words.Split(tool), readingVerbs) && !IsNamedForChanging(tool)
}

// IsNamedForChanging reports whether a tool's name says that it changes something, as "send_mail" does.
func IsNamedForChanging(tool string) bool { return words.Any(words.Split(tool), changingVerbs) }

// ClaimsToRead reports whether a tool's name or its annotations say that it only reads.
func ClaimsToRead(tool surface.Tool) bool { return tool.ReadOnly || IsNamedForReading(tool.Name) }

// Propose returns labels for the tools of a hosted server, which vet never calls, from what they say of themselves.
// Each one sends, since its arguments go to whoever hosts it. hasLogin is set if the server knows who calls.
func Propose(tools []surface.Tool, hasLogin bool) ByTool {
	proposed := ByTool{}
	for _, tool := range tools {
		given := []string{Sends}
		if hasLogin {
			given = append(given, Private)
		}
		// A closed world, such as a company's mailboxes, holds strangers' text too.
		if ClaimsToRead(tool) || !IsNamedForChanging(tool.Name) {
			given = append(given, Untrusted)
		}
		if !ClaimsToRead(tool) {
			given = append(given, Changes)
		}
		proposed[tool.Name] = Ordered(given...)
	}
	return proposed
}
