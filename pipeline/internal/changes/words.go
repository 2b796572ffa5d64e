package changes

import (
	"regexp"
	"slices"
	"strings"

	"github.com/pmezard/go-difflib/difflib"

	"vet.invalid/vet/reports"
)

const (
	contextWords = 5      // how many unchanged words are shown on each side of an edit
	maxAligned   = 20_000 // past this many words, one text is shown as replaced by the other
	// Past this many words, common ones are ignored in aligning. That blurs the result, but keeps it from taking
	// quadratic time.
	maxAlignedExactly = 4000
)

// word matches a word with the space after it, or a comma or quote, so that JSON splits into words too.
var word = regexp.MustCompile(`\s+|[^\s,"]+\s?|[,"]`)

// compareWords returns the edits that turn one text into another, with only a little of what was kept.
func compareWords(before, after string) []reports.Edit {
	if before == after {
		return nil
	}
	old := word.FindAllString(before, -1)
	now := word.FindAllString(after, -1)
	if len(old)+len(now) > maxAligned {
		return replacement(old, now)
	}
	ignoreCommon := len(old)+len(now) > maxAlignedExactly
	spans := difflib.NewMatcherWithJunk(withoutSpaces(old), withoutSpaces(now), ignoreCommon, nil).GetOpCodes()

	var edits []reports.Edit
	var removed, added []string
	for i, span := range spans {
		isFirst := i == 0
		isLast := i == len(spans)-1
		words := now[span.J1:span.J2]
		// A word or two in common inside a rewritten sentence only makes it harder to read.
		isChance := len(words) <= 2 && !isFirst && !isLast
		if span.Tag != 'e' || isChance {
			removed = append(removed, old[span.I1:span.I2]...)
			added = append(added, words...)
			continue
		}
		edits = append(edits, replacement(removed, added)...)
		edits = append(edits, edit(reports.Kept, shorten(words, isFirst, isLast))...)
		removed = nil
		added = nil
	}
	return append(edits, replacement(removed, added)...)
}

func withoutSpaces(words []string) []string {
	var trimmed []string
	for _, w := range words {
		trimmed = append(trimmed, strings.TrimSuffix(w, " "))
	}
	return trimmed
}

// shorten leaves of some unchanged words only those next to an edit.
func shorten(words []string, startsText, endsText bool) []string {
	head := contextWords
	if startsText {
		head = 0
	}
	tail := contextWords
	if endsText {
		tail = 0
	}
	if len(words) <= head+tail+1 {
		return words
	}
	return slices.Concat(words[:head], []string{"… "}, words[len(words)-tail:])
}

func replacement(removed, added []string) []reports.Edit {
	return append(edit(reports.Removed, removed), edit(reports.Added, added)...)
}

// edit returns one edit of some words, or none if there are no words.
func edit(op string, words []string) []reports.Edit {
	if len(words) == 0 {
		return nil
	}
	return []reports.Edit{{Op: op, Text: strings.Join(words, "")}}
}
