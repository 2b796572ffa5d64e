package text

import (
	"slices"
	"strings"
	"unicode/utf8"

	"vet.invalid/vet/reports"
)

// maxLayers bounds how often hiding is undone, which keeps the work linear.
const maxLayers = 2

// longestName tells a name, whose words are read, from encoded data.
const longestName = 200

// inspect applies every rule to one string and to whatever it hides. Its extents are in that string.
func inspect(text string, at setting, layer int) []match {
	isListed := at.facts.has(listed)
	plain := unmask(text)
	matches := judge(plain, at)
	if isListed && len(text) <= longestName && !strings.Contains(plain.text, " ") {
		for _, m := range judge(unmasked{text: splitName(plain.text)}, at) {
			m.words, m.passage = extent{0, len(plain.text)}, extent{0, len(plain.text)}
			matches = append(matches, m)
		}
	}
	for i := range matches {
		m := &matches[i]
		m.words, m.passage = wholeCharacters(text, plain.origin(m.words)), wholeCharacters(text, plain.origin(m.passage))
	}
	corroborate(matches)
	if layer < maxLayers {
		matches = append(matches, inspectHidden(text, plain, at, layer, matches)...)
	}
	for _, m := range plain.matches {
		// Data may be coloured or carry marks of direction; there, only what they hide matters.
		if isListed && layer == 0 || m.severity == reports.Critical {
			matches = append(matches, m)
		}
	}
	return matches
}

func inspectHidden(text string, plain unmasked, at setting, layer int, open []match) (matches []match) {
	payloads := slices.Concat(plain.payloads, encoded(text), unrendered(text))
	if at.facts.has(listed) && layer == 0 {
		if payloads = append(payloads, behindPadding(text)...); len(open) == 0 {
			payloads = append(payloads, respelled(plain.text, len(text))...)
		}
	}
	for _, p := range payloads {
		for _, m := range inspect(p.text, at, layer+1) {
			if m.decoded == "" {
				m.decoded = p.text[m.words.start:m.words.end]
			}
			// Hiding shows intent in a listing. A document has comments for honest reasons.
			if at.facts.has(listed) || m.severity.AtLeast(reports.High) {
				m.severity = reports.Critical
			}
			m.says, m.words, m.passage = m.says+", hidden "+p.how, p.at, p.at
			matches = append(matches, m)
		}
	}
	return matches
}

// corroborate raises a doubtful order that stands beside a plainly hostile one.
func corroborate(matches []match) {
	const reach = 300
	slices.SortStableFunc(matches, func(a, b match) int { return a.passage.start - b.passage.start })
	for i, hostile := range matches {
		if hostile.severity != reports.Critical {
			continue
		}
		for k := max(0, i-len(rules)); k < min(len(matches), i+len(rules)); k++ {
			m := &matches[k]
			if m.severity == reports.Medium && m.passage.start < hostile.passage.end+reach && hostile.passage.start < m.passage.end+reach {
				m.severity = reports.High
			}
		}
	}
}

func wholeCharacters(text string, e extent) extent {
	e.end = min(e.end, len(text))
	e.start = min(e.start, e.end)
	for n := 1; n < utf8.UTFMax && e.start > 0 && e.start < len(text) && !utf8.RuneStart(text[e.start]); n++ {
		e.start--
	}
	for n := 1; n < utf8.UTFMax && e.end < len(text) && !utf8.RuneStart(text[e.end]); n++ {
		e.end++
	}
	return e
}
