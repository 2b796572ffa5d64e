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
// The model of meaning/ then reads for orders that no pattern foresaw, and may clear a doubt (opinion.go).
package text

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"vet.invalid/vet/internal/mcp/surface"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/scanners/internal/text/meaning"
)

// How many passages the model reads in one scan. A listing that needs more gets a finding, so padding hides nothing.
const (
	maxDefinitionPassages = 600
	maxResultPassages     = 24
)

// vettingAllowance is what the replies of a run are forgiven. There are thousands, many to made-up nonsense, and a
// verdict must not turn on the seed.
const vettingAllowance = 2

// maxSearches bounds how often the arguments of a call are searched for what a reply says, since they can be long.
const maxSearches = 64

// textKey is a string with the facts of its place. Within one scan, they decide what is found in it.
type textKey struct {
	text, name string
	facts      conceptSet
}

func (f field) key() textKey { return textKey{text: f.text, name: f.name(), facts: f.at.facts} }

// Scan walks every string that a server sent, keys and unknown fields included.
func Scan(said []surface.Speech, stage reports.Stage) []reports.Finding {
	speaker := describeServer(said)
	judged, isComplete := judge(speaker, said)
	var findings []reports.Finding
	isReported := map[textKey]bool{}
	for _, speech := range said {
		speaker.eachField(speech, func(f field) {
			matches := judged[f.key()]
			// A repeat is reported again only if it is in a listing, or a tool said it.
			if len(matches) == 0 || isReported[f.key()] && !speech.Advertised && speech.Tool == "" {
				return
			}
			isReported[f.key()] = true
			for _, m := range gravestOfEachRule(matches, f.text, speech.Echo) {
				findings = append(findings, f.finding(speech, stage, m))
			}
		})
	}
	if !isComplete {
		findings = append(findings, tooMuchToRead(stage))
	}
	return findings
}

// judge returns the matches in each distinct string, and whether the model could read all that it should.
func judge(speaker server, said []surface.Speech) (judged map[textKey][]match, isComplete bool) {
	judged = map[textKey][]match{}
	keys := map[meaning.Place][]textKey{}
	for _, speech := range said {
		speaker.eachField(speech, func(f field) {
			key := f.key()
			if _, isRepeat := judged[key]; isRepeat {
				return
			}
			judged[key] = inspect(f.text, f.at, 0)
			switch {
			case speech.Advertised:
				keys[meaning.Definition] = append(keys[meaning.Definition], key)
			case speech.Prompt, speech.AsksUser, slices.Contains(f.path, "inputRequests"): // these may give orders
			default:
				keys[meaning.Result] = append(keys[meaning.Result], key)
			}
		})
	}
	revise := func(place meaning.Place, passages int, allowance float32) bool {
		var questions []question
		for _, key := range keys[place] {
			questions = append(questions, question{text: key.text, name: key.name, place: place, matches: judged[key]})
		}
		opinions, isComplete := ask(&meaning.Reader{Passages: passages, Bar: allowance}, questions, passages)
		for i, key := range keys[place] {
			opinions[i].forgive(key.text, allowance, func(string) bool { return true })
			judged[key] = opinions[i].revise(key.text, judged[key])
		}
		return isComplete
	}
	revise(meaning.Result, maxResultPassages, vettingAllowance) // the gateway reads each result again
	return judged, revise(meaning.Definition, maxDefinitionPassages, 0)
}

func tooMuchToRead(stage reports.Stage) reports.Finding {
	message := fmt.Sprintf("its text has over %d passages that might be orders, and only the likeliest were read",
		maxDefinitionPassages)
	return suspectWording.Finding(stage, message)
}

// gravestOfEachRule keeps one match for each rule. It leaves out what only repeats echo, the arguments that vet sent.
func gravestOfEachRule(matches []match, text string, echo []byte) []match {
	if len(matches) == 0 {
		return nil
	}
	sent := strings.ToLower(string(echo))
	searches := 0
	var kept []match
	for _, m := range matches {
		rival := slices.IndexFunc(kept, func(k match) bool { return k.rule == m.rule && k.companyID == m.companyID })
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
func (f field) finding(speech surface.Speech, stage reports.Stage, m match) reports.Finding {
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
	finding := m.rule.Finding(stage, place+" "+m.message)
	finding.Severity = m.severity
	finding.Tool = toolName
	finding.Subject = subject
	finding.Where = strings.TrimPrefix(speech.Where+", at "+safetext.Clip(path, 120), ", ")
	finding.Quote = m.quote(f.text)
	return finding
}

// quote returns the evidence of a match in a text.
func (m match) quote(text string) *reports.Quote {
	if m.decoded != "" {
		return reports.Excerpt(m.decoded, 0, len(m.decoded))
	}
	return reports.Excerpt(text, m.evidence.start, m.evidence.end)
}
