// Package safetext makes text that a server wrote safe to show.
package safetext

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"vet.invalid/vet/internal/credential"
)

// Invisible reports whether r shows as nothing or steers the terminal.
func Invisible(r rune) bool {
	if r < utf8.RuneSelf {
		return r < ' ' || r == 0x7f
	}
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Co, unicode.Zl, unicode.Zp,
		unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// logCommands are markers that CI systems obey anywhere in a line.
var logCommands = strings.NewReplacer("##[", "## [", "##vso[", "## vso[")

// Line returns s on one line, with invisible characters named by code point.
func Line(s string) string {
	var out strings.Builder
	for _, r := range s {
		switch {
		case r == '\n':
			out.WriteString(`\n`)
		case r == '\t':
			out.WriteByte(' ')
		case Invisible(r):
			fmt.Fprintf(&out, "<U+%04X>", r)
		default:
			out.WriteRune(r)
		}
	}
	return logCommands.Replace(out.String())
}

// Masked is Line with every recognisable credential masked.
func Masked(s string) string { return Line(credential.MaskAll(s)) }

var links = strings.NewReplacer("://", "(:)//", "www.", "www(.)")

// Defanged is Masked with URLs defanged, for a page or a chat that would make links of them.
func Defanged(s string) string { return links.Replace(Masked(s)) }

// VisibleJSON spells out the invisible characters in JSON text, which keeps its meaning.
func VisibleJSON(text string) string {
	var out strings.Builder
	for _, r := range text {
		if r < 0x7f || !Invisible(r) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String()
}

// LastLines returns the final non-empty lines of a program's output.
func LastLines(output string, count int) []string {
	var lines []string
	for line := range strings.Lines(output) {
		if line = strings.TrimRight(line, " \t\r\n"); line != "" {
			lines = append(lines, Clip(line, 300))
		}
	}
	return lines[max(0, len(lines)-count):]
}

// Quote sets a program's last lines off behind a bar, so that none of them can
// pass for vet's own words or for a CI workflow command.
func Quote(output string, count int) string {
	var out strings.Builder
	for _, line := range LastLines(output, count) {
		out.WriteString("\n  | " + Line(line))
	}
	return out.String()
}

// ShellWords renders arguments so that a POSIX shell reads them back unchanged.
func ShellWords(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		if word == "" || strings.ContainsFunc(word, needsQuotes) {
			word = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
		quoted[i] = word
	}
	return strings.Join(quoted, " ")
}

func needsQuotes(r rune) bool {
	if r > unicode.MaxASCII {
		return true
	}
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("@%+=:,./_-", r)
}
