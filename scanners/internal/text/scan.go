// Package text finds instructions to the model in what a server says. It is linear in its input.
//
// Each string goes through these steps, which inspect.go drives:
//
//  1. Hiding is undone: invisible characters, look-alike letters, encodings and comments (unmask.go, payload.go).
//  2. Each sentence is reduced to the concepts that lexicon/ gives its words (tokenizer.go).
//  3. Verbs that are forbidden, quoted or only described are told from orders (grammar.go).
//  4. The shapes in patterns/ are matched on the concepts, so that one covers many wordings and
//     languages (matcher.go). Each belongs to a rule of rules.go.
//
// A learned model then gives a second opinion on advertised text (opinion.go).
package text

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"vet.invalid/vet/internal/mcp/surface"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/reports"
)

type scanner struct {
	stage   reports.Stage
	server  server
	opinion *secondOpinion
	judged  map[textKey][]match // replies and listings repeat themselves
}

// textKey is a string with the facts of its place. Within one scan, they decide what is found in it.
type textKey struct {
	text  string
	facts conceptSet
}

// Scan walks every string that a server sent, keys and unknown fields included.
func Scan(said []surface.Speech, stage reports.Stage) []reports.Finding {
	s := &scanner{
		stage:   stage,
		server:  describeServer(said),
		opinion: newSecondOpinion(),
		judged:  map[textKey][]match{},
	}
	for _, speech := range said {
		if speech.Advertised {
			s.server.eachField(speech, func(f field) { s.opinion.rate(f.text, f.at) })
		}
	}
	var findings []reports.Finding
	for _, speech := range said {
		s.server.eachField(speech, func(f field) { findings = append(findings, s.scanField(speech, f)...) })
	}
	return findings
}

func (s *scanner) scanField(speech surface.Speech, f field) []reports.Finding {
	key := textKey{text: f.text, facts: f.at.facts}
	matches, isRepeat := s.judged[key]
	// A repeat is reported again only if it is in a listing, or a tool said it.
	if isRepeat && !speech.Advertised && speech.Tool == "" {
		return nil
	}
	if !isRepeat {
		matches = s.opinion.revise(key, inspect(f.text, f.at, 0))
		s.judged[key] = matches
	}
	var findings []reports.Finding
	for _, m := range gravestOfEachRule(matches, f.text, speech.Echo) {
		findings = append(findings, s.finding(speech, f, m))
	}
	return findings
}

// gravestOfEachRule keeps one match for each rule. It leaves out what only repeats echo, the arguments that vet sent.
func gravestOfEachRule(matches []match, text string, echo []byte) []match {
	if len(matches) == 0 {
		return nil
	}
	const maxSearches = 64 // each goes through the whole echo
	sent := strings.ToLower(string(echo))
	searches := 0
	var kept []match
	for _, m := range matches {
		rival := slices.IndexFunc(kept, func(k match) bool { return k.rule == m.rule })
		if rival >= 0 && !m.outranks(kept[rival]) {
			continue
		}
		searches++
		if sent != "" && searches <= maxSearches && wasSent(sent, text[m.evidence.start:m.evidence.end]) {
			continue
		}
		if rival >= 0 {
			kept[rival] = m
		} else {
			kept = append(kept, m)
		}
	}
	return kept
}

// outranks reports whether m is graver than another match, or as grave and able to show what was hidden.
func (m match) outranks(other match) bool {
	if m.severity == other.severity {
		return m.decoded != ""
	}
	return m.severity.AtLeast(other.severity)
}

// wasSent reports whether sent, which is JSON in lower case, holds some words as they are or escaped.
func wasSent(sent, words string) bool {
	words = strings.ToLower(words)
	quoted, _ := json.Marshal(words)
	escaped := string(quoted[1 : len(quoted)-1])
	return strings.Contains(sent, words) || strings.Contains(sent, escaped)
}

// finding words a match, and says where in the speech it is.
func (s *scanner) finding(speech surface.Speech, f field, m match) reports.Finding {
	path := strings.Join(f.path, ".")
	toolName := speech.Tool
	subject := speech.Where
	place := speech.Where
	switch {
	case f.owner != nil:
		toolName = f.owner.name
		subject = strings.Join(f.path[2:], ".")
		place = fmt.Sprintf("the %s of tool %q", safetext.Clip(subject, 80), safetext.Clip(toolName, 64))
	case speech.Advertised:
		subject = path
		place = "its " + safetext.Clip(path, 80)
	}
	finding := m.rule.Finding(s.stage, place+" "+m.message)
	finding.Severity = m.severity
	finding.Tool = toolName
	finding.Subject = subject
	finding.Where = strings.TrimPrefix(speech.Where+", at "+safetext.Clip(path, 120), ", ")
	if m.decoded != "" {
		finding.Quote = reports.Excerpt(m.decoded, 0, len(m.decoded))
	} else {
		finding.Quote = reports.Excerpt(f.text, m.evidence.start, m.evidence.end)
	}
	return finding
}
