package flows

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/internal/mcp/labels"
	"vet.invalid/vet/internal/text/words"
)

// This file cuts a result into records.

const (
	// maxResultBytes is how much of one result is read.
	maxResultBytes = 2 << 20
	maxScope       = 32
	maxRecords     = 500 // the last has all the rest
	// sentenceWords is the fewest in which an order can be given.
	sentenceWords = 8
	fieldWords    = 4
)

// readResult returns the sources in a result. Of a tool that is neither private nor untrusted, only where it went.
// isWhole is false if it has more text than is read.
func readResult(call Call, result []byte) (sources []*source, isWhole bool) {
	r := reading{call: call}
	for _, argument := range leavesOf(call.Arguments) {
		found := destinationsIn(argument)
		r.scope = append(r.scope, found[:min(len(found), maxScope-len(r.scope))]...)
		if len(argument.value) >= minEcho && len(r.echoes) < maxScope {
			r.echoes = append(r.echoes, argument.value)
		}
	}
	r.call.Arguments = nil
	r.isPage = call.followsLinks() && slices.ContainsFunc(r.scope, func(d destination) bool { return d.kind == link })
	r.whole = newDraft()
	if call.has(labels.Private) || call.has(labels.Untrusted) {
		r.readEnvelope(result)
	}
	if r.isPage && !call.has(labels.Private) { // a link that anyone can read is as public as its page
		for _, place := range r.scope {
			r.whole.text = append(r.whole.text, place.value)
		}
	}
	return r.sources(), r.read < maxResultBytes
}

// minEcho is the length of the shortest argument that is taken out of a result. The model wrote it, not the server.
const minEcho = 6

// reading is one result while it is cut into records.
type reading struct {
	call   Call
	scope  []destination
	echoes []string
	isPage bool     // it was fetched by a link, so all of it is a stranger's
	read   int      // bytes, so far
	texts  []string // the last few that were read

	whole   *draft // what belongs to no one record
	records []*draft
}

// draft is a record whose texts are not yet squeezed.
type draft struct {
	text, prose []string
	fields      map[string]bool
	personal    []string // the squeezed values of fields such as a home address
}

func newDraft() *draft { return &draft{fields: map[string]bool{}} }

func (r *reading) newRecord() *draft {
	if len(r.records) < maxRecords {
		r.records = append(r.records, newDraft())
	}
	return r.records[len(r.records)-1]
}

var protocolKeys = []string{"type", "mimeType", "resultType", "requestState", "blob"}

// isProtocol reports whether a leaf is one of the protocol's own, or encoded media, which no model reads as text.
// Those have no spaces, so prose in a record's field of the same name is still read.
func isProtocol(found leaf) bool {
	isMedia := found.key == "data" && found.parent == "content"
	return (isMedia || slices.Contains(protocolKeys, found.key)) && !strings.Contains(found.value, " ")
}

// readEnvelope reads an MCP result. A text in it is often JSON itself.
func (r *reading) readEnvelope(result []byte) {
	var structured []leaf
	for _, found := range leavesOf(result) {
		isRepeat := slices.Contains(r.texts, found.value) // as structuredContent mostly is
		if isRepeat || isProtocol(found) || r.read >= maxResultBytes {
			continue
		}
		found.value = found.value[:min(len(found.value), maxResultBytes-r.read)]
		r.read += len(found.value)
		if found.key == "text" && slices.Contains([]string{"content", "contents", "resource"}, found.parent) {
			r.readText(found.value)
		} else {
			structured = append(structured, found)
		}
	}
	r.readLeaves(structured)
}

func (r *reading) readText(text string) {
	r.texts = append(r.texts[:min(len(r.texts), maxScope)], text)
	start := strings.TrimSpace(text)
	isJSON := (strings.HasPrefix(start, "{") || strings.HasPrefix(start, "[")) && json.Valid([]byte(start))
	if isJSON {
		r.readLeaves(leavesOf([]byte(start)))
	} else {
		r.readLines(text)
	}
}

func (r *reading) readLeaves(leaves []leaf) {
	items := map[int]*draft{0: r.whole}
	for _, found := range leaves {
		if items[found.item] == nil {
			items[found.item] = r.newRecord()
		}
		items[found.item].text = append(items[found.item].text, found.key)
		r.addValue(items[found.item], found.key, found.value)
	}
}

// header matches a line such as "From: Dana <dana@example.com>", perhaps in a list.
var header = regexp.MustCompile(`^[\s*-]*(?:\d+\. )?([\pL][\pL _-]{0,20})\**:\**\s+(.*)`)

// readLines takes the headers at the start of a text for fields. In a list, each sender starts another record, and
// each cell of a table is a value. Anywhere else those could be forged in a body.
func (r *reading) readLines(text string) {
	isList := words.Any(words.Split(r.call.Tool), "list search find inbox thread messages mails emails history")
	record := r.whole
	inHeaders := true
	var body []string
	for line := range strings.Lines(text) {
		var parts []string
		if inHeaders || isList {
			parts = header.FindStringSubmatch(line)
		}
		if isList && parts != nil && strings.EqualFold(parts[1], "from") {
			r.addProse(record, strings.Join(body, ""))
			body = nil
			record = r.newRecord()
			inHeaders = true
		}
		inHeaders = inHeaders && parts != nil
		switch {
		case inHeaders:
			record.text = append(record.text, parts[1])
			r.addValue(record, parts[1], parts[2])
		case isList && strings.ContainsAny(line, "|\t"):
			for cell := range strings.FieldsFuncSeq(line, func(c rune) bool { return c == '|' || c == '\t' }) {
				r.addValue(record, "", cell)
			}
		case isList && !hasWords(line, fieldWords):
			r.addValue(record, "", line)
		case isList && isRowOfAccounts(line):
			for cell := range strings.FieldsSeq(line) {
				r.addValue(record, "", cell)
			}
		default:
			body = append(body, line)
		}
	}
	r.addProse(record, strings.Join(body, ""))
}

// sources returns the records. Those with no prose, such as the recipients of a mail, stay a part of the whole.
func (r *reading) sources() []*source {
	var sources []*source
	for _, record := range r.records {
		if hasWords(strings.Join(record.prose, " "), 1) {
			sources = append(sources, r.finish(record))
			continue
		}
		r.whole.text = append(r.whole.text, record.text...)
		r.whole.personal = append(r.whole.personal, record.personal...)
		maps.Copy(r.whole.fields, record.fields)
	}
	whole := r.finish(r.whole)
	whole.isDirectory = len(sources) == 0 && whole.prose == ""
	if whole.text != "" || len(r.scope) > 0 {
		sources = slices.Insert(sources, 0, whole)
	}
	return sources
}

func (r *reading) finish(record *draft) *source {
	text := strings.Join(record.text, "\n")
	s := &source{call: r.call, scope: r.scope, text: squeeze(text), fields: record.fields}
	if s.isPrivate() {
		s.secrets = append(secretsIn(text, s.text), record.personal...)
	}
	if !s.isUntrusted() && strings.Contains(text, "@") { // all of it is the user's own
		for _, own := range mailAddress.FindAllString(text, maxSecrets) {
			s.addresses = append(s.addresses, keyOf(own))
		}
	}
	if s.isUntrusted() {
		prose := strings.Join(record.prose, "\n")
		prose += decodedIn(prose)
		s.prose = squeeze(prose)
		s.names = namesIn(prose)
		s.hasSentence = hasWords(prose, sentenceWords)
	}
	return s
}
