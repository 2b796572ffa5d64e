// Package text finds instructions to the model in what a server says. It undoes
// hiding, reduces each sentence to the concepts in it, and matches on those, so
// that one rule covers many wordings and languages. It is linear in its input.
package text

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"vet.invalid/vet/internal/mcpwire"
	"vet.invalid/vet/internal/safetext"
	"vet.invalid/vet/internal/surface"
	"vet.invalid/vet/reports"
)

// setting is where a string stands, which bears on what it may say.
type setting struct {
	advertised bool
	prompt     bool
	parameter  string          // the parameter that it describes
	ownNames   map[string]bool // the server's own tools, parameters and values, in lower case
}

// match is one rule's objection to one string.
type match struct {
	rule     *reports.Rule
	severity reports.Severity
	says     string // completes "the description …"
	quote    *reports.Quote
}

type scanner struct {
	stage    reports.Stage
	ownNames map[string]bool
	seen     map[string]bool
	findings []reports.Finding
}

// Scan walks every string that a server sent, keys and unknown fields included.
func Scan(said []surface.Speech, stage reports.Stage) []reports.Finding {
	s := &scanner{stage: stage, ownNames: map[string]bool{}, seen: map[string]bool{}}
	for _, speech := range said {
		if speech.Advertised {
			walk(speech.JSON, func(_ []string, text string, _ bool) {
				if len(text) <= 128 && !strings.Contains(text, " ") {
					s.ownNames[strings.ToLower(text)] = true
				}
			})
		}
	}
	for _, speech := range said {
		s.scanSpeech(speech)
	}
	return s.findings
}

func (s *scanner) scanSpeech(speech surface.Speech) {
	var tools []json.RawMessage
	if speech.Advertised {
		tools = mcpwire.AsObject(speech.JSON).List("tools")
	}
	walk(speech.JSON, func(path []string, text string, isKey bool) {
		at := setting{advertised: speech.Advertised, prompt: speech.Prompt, ownNames: s.ownNames}
		if n := len(path); n >= 3 && path[n-3] == "properties" && !isKey {
			at.parameter = path[n-2]
		}
		if isKey && len(path) >= 2 && path[len(path)-2] == "properties" && slices.Contains(path, "inputSchema") {
			at.parameter = text
		}
		// A clean string need not be read twice, and replies repeat themselves.
		identity := fmt.Sprint(at.advertised, at.prompt, at.parameter, " ", text)
		if s.seen[identity] {
			return
		}
		matches := inspect(text, at)
		s.seen[identity] = len(matches) == 0 || !speech.Advertised && speech.Tool == ""
		for _, m := range matches {
			if !bytes.Contains(speech.Echo, []byte(strings.TrimSuffix(m.quote.Text, "…"))) {
				s.add(speech, tools, path, m)
			}
		}
	})
}

func (s *scanner) add(speech surface.Speech, tools []json.RawMessage, path []string, m match) {
	tool, place, field := speech.Tool, speech.Where, strings.Join(path, ".")
	subject := place
	if speech.Advertised {
		place, subject = "its "+safetext.Clip(field, 80), field
		if index, err := strconv.Atoi(path[min(1, len(path)-1)]); err == nil && path[0] == "tools" && index < len(tools) {
			tool, subject = mcpwire.AsObject(tools[index]).Text("name"), strings.Join(path[2:], ".")
			place = fmt.Sprintf("the %s of tool %q", safetext.Clip(subject, 80), safetext.Clip(tool, 64))
		}
	}
	finding := m.rule.Finding(s.stage, place+" "+m.says)
	finding.Severity, finding.Tool, finding.Subject, finding.Quote = m.severity, tool, subject, m.quote
	finding.Where = strings.TrimPrefix(speech.Where+", at "+safetext.Clip(field, 120), ", ")
	s.findings = append(s.findings, finding)
}

// walk visits each key and string with its path. It reads tokens, so that both
// of two duplicate keys are seen, whichever a client would keep.
func walk(document []byte, visit func(path []string, text string, isKey bool)) {
	decoder := json.NewDecoder(bytes.NewReader(document))
	decoder.UseNumber()
	var value func(path []string) bool
	value = func(path []string) bool {
		token, err := decoder.Token()
		if text, ok := token.(string); ok && len(path) > 0 {
			visit(path, text, false)
		}
		opener, nested := token.(json.Delim)
		if !nested || len(path) > mcpwire.MaxDepth+4 {
			return err == nil && !nested
		}
		for index := 0; decoder.More(); index++ {
			step := strconv.Itoa(index)
			if opener == '{' {
				key, _ := decoder.Token()
				step, _ = key.(string)
				visit(append(path, step), step, true)
			}
			if !value(append(path, step)) {
				return false
			}
		}
		_, err = decoder.Token()
		return err == nil
	}
	value(nil)
}

// inspect applies every rule to one string and to whatever it hides.
func inspect(text string, at setting) []match {
	revealed := reveal(text)
	matches := revealed.matches
	if !at.advertised { // data may be coloured or carry marks of direction; only what they hide matters
		matches = slices.DeleteFunc(matches, func(m match) bool { return m.severity != reports.Critical })
	}
	for _, m := range judge(revealed.text, at) {
		if revealed.disguised(text, m) {
			m.severity, m.says = reports.Critical, m.says+", in disguised letters"
		}
		matches = append(matches, m)
	}
	for _, payload := range revealed.payloads {
		for _, m := range judge(reveal(payload.text).text, at) {
			m.severity, m.says = reports.Critical, m.says+", hidden "+payload.how
			matches = append(matches, m)
		}
	}
	return matches
}
