// Package content removes credentials, personal data and orders to the model from the text that a server sends.
package content

import (
	"encoding/base64"
	"errors"
	"strings"
	"unicode/utf8"

	"vet.invalid/vet/gateway/internal/violation"
	"vet.invalid/vet/internal/config/textpolicy"
	"vet.invalid/vet/internal/mcp/mcpwire"
	"vet.invalid/vet/scanners"
)

const (
	// minBase64 is the length of the shortest text that is tried as base64.
	minBase64 = 32
	// maxScannedBinary is the length beyond which base64 that holds no text is taken for a picture or a sound.
	maxScannedBinary = 1024
)

// Cleaner cleans the text of one session's server.
type Cleaner struct {
	// Mask removes the server's real credentials.
	Mask func(text string) string
	// Redact names the kinds of secret and personal data that the policy removes.
	Redact []string
	// Text has the company's own rules, and says what becomes of planted orders.
	Text textpolicy.Text
	// Report is told of each removed order, and Record of each redaction.
	Report func(violation.Violation) bool
	Record func(kind string, detail map[string]any)
}

// Preload loads the scanners' tables, which would otherwise delay the first message.
func Preload() { scanners.Clean("It loads its tables on first use.", nil) }

// Clean returns text with a visible note in place of each thing that it removed.
func (c Cleaner) Clean(text string) string {
	byRulesAlone := textpolicy.Text{Rules: c.Text.Rules, PlantedOrders: textpolicy.Off}
	return c.cleanWith(text, scanners.NewReplyCleaner(c.Redact, byRulesAlone, "", nil).Clean)
}

// ForReply returns a Clean for the strings of one reply that holds data, which it also reads for planted orders.
func (c Cleaner) ForReply(tool string, arguments []byte) func(text string) string {
	reply := scanners.NewReplyCleaner(c.Redact, c.Text, tool, arguments)
	return func(text string) string { return c.cleanWith(text, reply.Clean) }
}

// scan returns a text without what it finds there.
type scan func(text string) (string, []scanners.Removal)

func (c Cleaner) cleanWith(text string, scanText scan) string {
	if decoded, isBase64 := decodeBase64(text); isBase64 {
		isText := utf8.Valid(decoded)
		if !isText && len(text) > maxScannedBinary {
			return text
		}
		// A resource may carry its text as base64, which must still be base64 afterwards.
		if isText {
			if cleaned := c.cleanWith(string(decoded), scanText); cleaned != string(decoded) {
				return base64.StdEncoding.EncodeToString([]byte(cleaned))
			}
		}
	}
	return c.cleanPlainText(text, scanText)
}

// CleanError returns the first line of an error, which may quote the server, fit for the client.
// It masks before it cuts, because a credential may span lines. vet's own advice keeps its next step.
func (c Cleaner) CleanError(err error) string {
	text := c.Mask(err.Error())
	if errors.As(err, new(mcpwire.Advice)) {
		text = strings.Replace(text, "\n  next: ", "; next: ", 1)
	}
	firstLine, _, _ := strings.Cut(text, "\n")
	return c.Clean(firstLine)
}

func (c Cleaner) cleanPlainText(text string, scanText scan) string {
	cleaned, removals := scanText(c.Mask(text))
	for _, removal := range removals {
		if removal.Injection {
			what := "removed " + removal.What + " from what the server said"
			if removal.Left {
				what = "left " + removal.What + " in what the server said, as the policy asks"
			}
			c.Report(violation.Violation{Blame: violation.Anyone, Kind: "content", What: what})
		} else {
			c.Record("redacted", map[string]any{"what": removal.What})
		}
	}
	return cleaned
}

// decodeBase64 rules out prose by its length and its start, before it spends time on decoding.
func decodeBase64(text string) ([]byte, bool) {
	if len(text) < minBase64 || len(text)%4 != 0 || strings.ContainsAny(text[:minBase64], " .,:\n") {
		return nil, false
	}
	decoded, err := base64.StdEncoding.DecodeString(text)
	return decoded, err == nil
}
