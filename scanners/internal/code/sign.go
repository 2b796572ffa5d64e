package code

import (
	"bytes"
	"strings"

	"vet.invalid/vet/reports"
)

// sign is a finding before it is known whose file it is in, which is what lets it be cached.
type sign struct {
	Rule         string
	Severity     reports.Severity // in the server's own code
	InDependency reports.Severity // empty if it is no sign of malware, and so is not looked for there
	InHook       reports.Severity // empty if it is no graver in an install hook than elsewhere
	Deed         string           // completes a sentence that begins with the file's name
	File         int              // an index into the files of its unit
	Line         int
	Quote        *reports.Quote
}

// ownSign returns a sign that counts only in code that is read closely.
func ownSign(rule reports.Rule, severity reports.Severity, deed string) *sign {
	return &sign{Rule: rule.ID, Severity: severity, Deed: deed}
}

// malwareSign returns a sign that counts as much in a dependency as in the server's own code.
func malwareSign(rule reports.Rule, severity reports.Severity, deed string) *sign {
	return &sign{Rule: rule.ID, Severity: severity, InDependency: severity, Deed: deed}
}

func (s sign) isOfMalware() bool { return s.InDependency != "" }

// at returns the sign with its place, which is an offset in the text of a file.
func (s sign) at(file int, text []byte, offset int) sign {
	offset = max(0, min(offset, len(text)))
	s.File = file
	s.Line = lineAt(text, offset)
	s.Quote = quoteAt(text, offset)
	return s
}

// lineAt returns the number of the line that an offset is in, counting from 1.
func lineAt(text []byte, offset int) int { return 1 + bytes.Count(text[:offset], []byte("\n")) }

// quoteAt returns the part of a line around an offset, or nil if there is nothing that may be shown.
func quoteAt(text []byte, offset int) *reports.Quote {
	const mostBefore, mostAfter = 60, 120
	lineStart := bytes.LastIndexByte(text[:offset], '\n') + 1
	start := max(lineStart, offset-mostBefore)
	end := min(len(text), offset+mostAfter)
	line, _, _ := bytes.Cut(text[start:end], []byte("\n"))
	quote := strings.TrimSpace(strings.ToValidUTF8(string(line), ""))
	// The key to a chat is a credential, which no report shows.
	mayHoldChatKey := strings.Contains(quote, "/api/webhooks/") || strings.Contains(quote, "/bot")
	if quote == "" || mayHoldChatKey {
		return nil
	}
	return &reports.Quote{Text: quote}
}
