package changes

import (
	"regexp"
	"strings"

	"github.com/pmezard/go-difflib/difflib"

	"vet.invalid/vet/reports"
)

var word = regexp.MustCompile(`\s+|[^\s,"]+\s?|[,"]`)

// compareWords returns the edits that turn one text into another, with little of what was kept.
func compareWords(before, after string) (edits []reports.Edit) {
	const context, tooManyToAlign = 5, 20_000
	old, now := word.FindAllString(before, -1), word.FindAllString(after, -1)
	add := func(op string, words []string) {
		if len(words) > 0 {
			edits = append(edits, reports.Edit{Op: op, Text: strings.Join(words, "")})
		}
	}
	if before == after {
		return nil
	} else if len(old)+len(now) > tooManyToAlign {
		add(reports.Removed, old)
		add(reports.Added, now)
		return edits
	}
	bare := func(words []string) (trimmed []string) {
		for _, w := range words {
			trimmed = append(trimmed, strings.TrimSuffix(w, " "))
		}
		return trimmed
	}
	var removed, added []string
	// Ignoring common words blurs the result, but without it a very long text takes quadratic time.
	codes := difflib.NewMatcherWithJunk(bare(old), bare(now), len(old)+len(now) > 4000, nil).GetOpCodes()
	for i, code := range codes {
		kept := now[code.J1:code.J2]
		// A word or two in common inside a rewritten sentence only makes it harder to read.
		if code.Tag != 'e' || len(kept) <= 2 && i > 0 && i < len(codes)-1 {
			removed, added = append(removed, old[code.I1:code.I2]...), append(added, kept...)
			continue
		}
		add(reports.Removed, removed)
		add(reports.Added, added)
		removed, added = nil, nil
		head, tail := min(i, 1)*context, min(len(codes)-1-i, 1)*context
		if len(kept) > head+tail+1 {
			kept = append(append(append([]string{}, kept[:head]...), "… "), kept[len(kept)-tail:]...)
		}
		add(reports.Kept, kept)
	}
	add(reports.Removed, removed)
	add(reports.Added, added)
	return edits
}
