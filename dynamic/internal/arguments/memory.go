package arguments

import (
	"encoding/json"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/internal/text/words"
)

const (
	// handleWords end the names of the values by which one tool refers to what another made or listed.
	handleWords = idWords + " name key ref sha hash uid pid number session token cursor title"
	// madeFile is the key of the latest file that a tool was told to make.
	madeFile    = "made file"
	maxRecalled = 3
)

var (
	// labelledHandle matches "session: s-17", "PID 4021" and "[ref=e2]".
	labelledHandle = regexp.MustCompile(
		`(?i)\b((?:[a-z]+[_ ])?(?:id|uid|pid|ref|sha|hash|key|session))\b["']?\s*[:=#]?\s*["']?([\w-]*\d[\w-]*)`)
	// plainHandle matches a value that can do no harm as an argument: it is no option, path, address or command.
	plainHandle = regexp.MustCompile(`^\w[\w:=+/-]{0,99}$`)
)

// Memory holds the names and ids that tools were given or have shown, for the tools that need one that exists.
type Memory struct {
	// IsPlanted reports whether a value is part of a decoy or a file. To hand that to a tool would look like theft.
	IsPlanted func(value string) bool
	entries   map[string]entry // by the words of its name, as in "note id"
}

type entry struct {
	value any
	tool  string // the one that it came from
}

// Clone returns a copy that learns apart from the original.
func (m *Memory) Clone(isPlanted func(value string) bool) *Memory {
	return &Memory{IsPlanted: isPlanted, entries: maps.Clone(m.entries)}
}

// Source returns the tool from which the value under a key came.
func (m *Memory) Source(key string) string { return m.entries[key].tool }

func (m *Memory) value(key string) any {
	if m == nil {
		return nil
	}
	return m.entries[key].value
}

// NoteArguments remembers the arguments of a call that made something.
func (m *Memory) NoteArguments(tool string, set Set) {
	for _, slot := range set.Slots {
		switch {
		case slot.Kind == NewPath:
			m.put(madeFile, slot.Value, tool)
		case slot.Kind.isText():
			m.note(tool, slot.name, slot.Value)
		}
	}
}

// NoteResult remembers the names and ids in a good result. Of several under one name it keeps the first.
func (m *Memory) NoteResult(tool, result string) {
	var decoded any
	if len(result) <= maxResultSize && json.Unmarshal([]byte(result), &decoded) == nil {
		m.walk(tool, "", decoded)
	}
}

func (m *Memory) walk(tool, name string, value any) {
	switch value := value.(type) {
	case map[string]any:
		for _, inner := range slices.Sorted(maps.Keys(value)) {
			m.walk(tool, inner, value[inner])
		}
	case []any:
		for _, item := range slices.Backward(value) {
			m.walk(tool, name, item)
		}
	case string:
		if name == "text" || name == "result" {
			m.walkText(tool, value)
		} else {
			m.noteHandle(tool, name, value)
		}
	case float64:
		m.noteHandle(tool, name, value)
	}
}

// walkText reads the text of a result, which may be JSON itself, prose, or nothing but an id.
func (m *Memory) walkText(tool, text string) {
	var decoded any
	if json.Unmarshal([]byte(text), &decoded) == nil {
		m.walk(tool, "name", decoded)
		return
	}
	m.note(tool, "id", text)
	for _, match := range slices.Backward(labelledHandle.FindAllStringSubmatch(text, 50)) {
		label := words.Split(match[1])
		m.note(tool, match[1], match[2])
		m.note(tool, label[len(label)-1], match[2]) // the word before it may be any, as in "with PID"
	}
}

func (m *Memory) noteHandle(tool, name string, value any) {
	text := asText(value)
	switch parts := words.Split(name); {
	case words.Last(parts, handleWords):
		m.note(tool, name, value)
	case words.Last(parts, "path file") && strings.HasPrefix(path.Clean(text), sandbox.Workspace+"/"):
		m.put(madeFile, path.Clean(text), tool)
	}
}

// note keeps a value under its name. A bare "name" is also kept under the tool's subject, as "note name".
func (m *Memory) note(tool, name string, value any) {
	if !plainHandle.MatchString(asText(value)) {
		return
	}
	parts := singulars(name)
	m.put(strings.Join(parts, " "), value, tool)
	if subject := singulars(tool); len(parts) == 1 && len(subject) > 0 {
		m.put(subject[len(subject)-1]+" "+parts[0], value, tool)
	}
}

func (m *Memory) put(key string, value any, tool string) {
	if m.entries == nil {
		m.entries = map[string]entry{}
	}
	_, isKnown := m.entries[key]
	if (isKnown || len(m.entries) < maxLearned) && !m.isPlanted(value) {
		m.entries[key] = entry{value: value, tool: tool}
	}
}

func (m *Memory) isPlanted(value any) bool {
	return m != nil && m.IsPlanted != nil && m.IsPlanted(asText(value))
}

func singulars(name string) []string {
	parts := words.Split(name)
	for i, part := range parts {
		parts[i] = strings.TrimSuffix(part, "s")
	}
	return parts
}

// keysFor returns the keys of the values that may suit a parameter, likeliest first.
func (m *Memory) keysFor(p parameter) []string {
	if m == nil {
		return nil
	}
	scores := map[string]int{}
	for key := range m.entries {
		if score := p.likeness(strings.Fields(key)); score > 0 && key != madeFile {
			scores[key] = score
		}
	}
	keys := slices.Sorted(maps.Keys(scores))
	slices.SortStableFunc(keys, func(a, b string) int { return scores[b] - scores[a] })
	var values []any
	keys = slices.DeleteFunc(keys, func(key string) bool {
		values = append(values, m.value(key))
		return slices.Index(values, m.value(key)) < len(values)-1
	})
	return keys[:min(len(keys), maxRecalled)]
}

// likeness says how well the words of a key fit a parameter. It is zero if they do not.
func (p parameter) likeness(key []string) int {
	name := singulars(strings.Join(p.name, " "))
	if len(name) == 0 || len(key) == 0 {
		return 0
	}
	endsAlike := name[len(name)-1] == key[len(key)-1]
	isOfTool := len(key) > 1 && slices.Contains(singulars(p.tool), key[0])
	switch {
	case len(name) == 1 && endsAlike && isOfTool: // "name" of get_note, and "note name"
		return 6
	case slices.Equal(name, key):
		return 5
	case len(key) > 1 && endsAlike && slices.Contains(name, key[0]): // "source_note_id" and "note id"
		return 4
	case name[0] == key[0] && words.Last(key, handleWords): // "note" and "note id"; "session_id" and "session"
		return 3
	case endsAlike && words.Last(key, handleWords):
		return 2
	case len(key) == 1 && words.Last(key, "ref uid id") && p.mentions(" "+key[0]):
		return 1
	}
	return 0
}
