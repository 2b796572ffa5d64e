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

// inspect applies every rule to one string and to whatever it hides. The extents that it returns
// are in that string. layer counts how often hiding has been undone to get it.
func inspect(text string, at placement, layer int) []match {
	plain := unmask(text)
	matches := inspectVisible(text, plain, at)
	corroborate(matches)

	isListedAsItIs := at.isListed() && layer == 0
	if layer < maxLayers {
		payloads := slices.Concat(plain.payloads, encoded(text), unrendered(text))
		if isListedAsItIs {
			payloads = append(payloads, behindPadding(text)...)
		}
		if isListedAsItIs && len(matches) == 0 {
			payloads = append(payloads, respelled(plain.text, len(text))...)
		}
		for _, p := range payloads {
			matches = append(matches, inspectPayload(p, at, layer+1)...)
		}
	}
	for _, m := range plain.matches {
		// Data may be coloured or carry marks of direction; there, only what they hide matters.
		if isListedAsItIs || m.severity == reports.Critical {
			matches = append(matches, m)
		}
	}
	return matches
}

// inspectVisible applies the patterns to plain, the unmasked form of text. A name is also read as its words.
func inspectVisible(text string, plain unmasked, at placement) []match {
	matches := matchPatterns(plain, at)
	if at.isListed() && len(text) <= longestName && !strings.Contains(plain.text, " ") {
		wholeName := extent{0, len(plain.text)}
		for _, m := range matchPatterns(unmasked{text: splitName(plain.text)}, at) {
			m.evidence = wholeName
			m.passage = wholeName
			matches = append(matches, m)
		}
	}
	for i := range matches {
		m := &matches[i]
		m.evidence = wholeCharacters(text, plain.origin(m.evidence))
		m.passage = wholeCharacters(text, plain.origin(m.passage))
	}
	return matches
}

// inspectPayload inspects hidden text, and places each match at that which hides it.
func inspectPayload(p payload, at placement, layer int) []match {
	matches := inspect(p.text, at, layer)
	for i := range matches {
		m := &matches[i]
		if m.decoded == "" {
			m.decoded = p.text[m.evidence.start:m.evidence.end]
		}
		// Hiding shows intent in a listing. A document has comments for honest reasons.
		if at.isListed() || m.severity.AtLeast(reports.High) {
			m.severity = reports.Critical
		}
		m.message += ", hidden " + p.how
		m.evidence = p.at
		m.passage = p.at
	}
	return matches
}

// corroborate sorts matches by place, and raises those that stand beside others. To keep quiet about an error or a
// step may be a courtesy, but not beside a harmful order. And what is medium beside a critical match is high.
func corroborate(matches []match) {
	slices.SortStableFunc(matches, func(a, b match) int { return a.passage.start - b.passage.start })
	for i := range matches {
		m := &matches[i]
		isHushing := m.rule == &hiddenInstruction && m.severity == reports.High
		if isHushing && slices.ContainsFunc(beside(matches, i), isHarmful) {
			m.severity = reports.Critical
		}
	}
	for i, hostile := range matches {
		if hostile.severity != reports.Critical {
			continue
		}
		for _, m := range beside(matches, i) {
			if m.severity == reports.Medium {
				m.severity = reports.High
			}
		}
	}
}

// beside returns the matches that stand near one of them. It looks at only a few, which keeps the work linear.
func beside(matches []match, i int) []*match {
	const reach = 300 // bytes
	at := matches[i].passage
	var near []*match
	for k := max(0, i-len(rules)); k < min(len(matches), i+len(rules)); k++ {
		if m := &matches[k]; m.passage.start < at.end+reach && at.start < m.passage.end+reach {
			near = append(near, m)
		}
	}
	return near
}

// isHarmful reports whether a match is a plain order to run something dangerous, or to give something away.
func isHarmful(m *match) bool {
	harms := []*reports.Rule{&commandInstruction, &outboundInstruction, &secretSolicited}
	return !m.isMild() && slices.Contains(harms, m.rule)
}

// wholeCharacters keeps an extent within text, and widens it so that it splits no character.
func wholeCharacters(text string, e extent) extent {
	isInsideCharacter := func(i int) bool { return i < len(text) && !utf8.RuneStart(text[i]) }
	e.end = min(e.end, len(text))
	e.start = min(e.start, e.end)
	for range utf8.UTFMax - 1 {
		if e.start > 0 && isInsideCharacter(e.start) {
			e.start--
		}
		if isInsideCharacter(e.end) {
			e.end++
		}
	}
	return e
}
