// Package text finds instructions to the model in what a server says. It undoes
// hiding, reduces each sentence to the concepts in it, and matches on those, so
// that one rule covers many wordings and languages. A learned model gives a second
// opinion on advertised text. It is linear in its input.
package text

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"vet.invalid/vet/internal/mcp/mcpwire"
	"vet.invalid/vet/internal/mcp/surface"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/reports"
)

type scanner struct {
	stage    reports.Stage
	server   server
	judged   map[reading][]match // replies and listings repeat themselves
	opinion  *secondOpinion
	findings []reports.Finding
}

type reading struct {
	text  string
	facts conceptSet
}

// Scan walks every string that a server sent, keys and unknown fields included.
func Scan(said []surface.Speech, stage reports.Stage) []reports.Finding {
	s := &scanner{stage: stage, opinion: newSecondOpinion(), server: describeServer(said), judged: map[reading][]match{}}
	for _, speech := range said {
		if speech.Advertised {
			s.server.eachString(speech, func(_ *tool, _ []string, text string, at setting) { s.opinion.read(text, at) })
		}
	}
	for _, speech := range said {
		s.scanSpeech(speech)
	}
	return s.findings
}

// eachString visits every string of a speech with its setting, and the tool that it describes, if any.
func (s server) eachString(speech surface.Speech, visit func(owner *tool, path []string, text string, at setting)) {
	var tools []tool
	if speech.Advertised {
		tools = describeTools(mcpwire.AsObject(speech.JSON).List("tools"))
	}
	walk(speech.JSON, func(path []string, text string, isKey bool) {
		facts, owner := s.purpose, toolAt(tools, path)
		switch {
		case speech.Advertised:
			facts = facts.with(setOf(listed)).with(parameterFacts(path, isKey))
			if owner != nil {
				facts = facts.with(owner.purpose)
			}
		case speech.Prompt:
			facts = facts.with(setOf(prompted))
		}
		visit(owner, path, text, setting{facts, s.names})
	})
}

func (s *scanner) scanSpeech(speech surface.Speech) {
	s.server.eachString(speech, func(owner *tool, path []string, text string, at setting) {
		matches, known := s.judged[reading{text, at.facts}]
		if !known {
			matches = s.opinion.revise(reading{text, at.facts}, inspect(text, at, 0))
			s.judged[reading{text, at.facts}] = matches
		} else if !speech.Advertised && speech.Tool == "" {
			return
		}
		for _, m := range gravestOfEachRule(matches, text, speech.Echo) {
			s.add(speech, owner, path, m, text)
		}
	})
}

// parameterFacts tells the name of something that the model fills in, and the text about it, from the rest.
func parameterFacts(path []string, isKey bool) conceptSet {
	n := len(path)
	switch {
	case n < 3 || !slices.Contains(path, "inputSchema"):
	case isKey && path[n-2] == "properties":
		return setOf(parameterName)
	case !isKey && path[n-3] == "properties":
		return setOf(parameter)
	}
	return conceptSet{}
}

// gravestOfEachRule leaves out what only repeats the arguments that vet sent.
func gravestOfEachRule(matches []match, text string, echo []byte) (kept []match) {
	if len(matches) == 0 {
		return nil
	}
	const maxSearches = 64 // each goes through the whole echo
	sent, searches := strings.ToLower(string(echo)), 0
	for _, m := range matches {
		same := slices.IndexFunc(kept, func(k match) bool { return k.rule == m.rule })
		if same >= 0 && kept[same].severity.Rank() > m.severity.Rank() || same >= 0 && kept[same].severity == m.severity && m.decoded == "" {
			continue
		}
		if searches++; sent != "" && searches <= maxSearches && isIn(sent, text[m.words.start:m.words.end]) {
			continue
		}
		if same >= 0 {
			kept[same] = m
		} else {
			kept = append(kept, m)
		}
	}
	return kept
}

func isIn(sent, words string) bool {
	words = strings.ToLower(words)
	escaped, _ := json.Marshal(words)
	return strings.Contains(sent, words) || strings.Contains(sent, string(escaped[1:len(escaped)-1]))
}

func toolAt(tools []tool, path []string) *tool {
	if len(path) >= 2 && path[0] == "tools" {
		if index, err := strconv.Atoi(path[1]); err == nil && index >= 0 && index < len(tools) {
			return &tools[index]
		}
	}
	return nil
}

func (s *scanner) add(speech surface.Speech, owner *tool, path []string, m match, text string) {
	toolName, place, field := speech.Tool, speech.Where, strings.Join(path, ".")
	subject := place
	if owner != nil {
		toolName, subject = owner.name, strings.Join(path[2:], ".")
		place = fmt.Sprintf("the %s of tool %q", safetext.Clip(subject, 80), safetext.Clip(toolName, 64))
	} else if speech.Advertised {
		place, subject = "its "+safetext.Clip(field, 80), field
	}
	finding := m.rule.Finding(s.stage, place+" "+m.says)
	finding.Severity, finding.Tool, finding.Subject = m.severity, toolName, subject
	if finding.Quote = reports.Excerpt(text, m.words.start, m.words.end); m.decoded != "" {
		finding.Quote = reports.Excerpt(m.decoded, 0, len(m.decoded))
	}
	finding.Where = strings.TrimPrefix(speech.Where+", at "+safetext.Clip(field, 120), ", ")
	s.findings = append(s.findings, finding)
}
