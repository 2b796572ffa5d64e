package arguments

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/internal/text/words"
)

const (
	idWords       = "id uuid slug handle" // a name that ends in one of these holds an id
	maxLearned    = 2000
	maxIDLength   = 100
	maxResultSize = 256 << 10 // nothing is learnt from a larger result
)

// labelledID matches prose such as "Created note with id: n-17".
var labelledID = regexp.MustCompile(`(?i)\b((?:[a-z]+_)?id)\b["']?\s*[:=#]?\s*["']?([\w-]*\d[\w-]*)`)

// Learn notes the ids in a result, so that other tools can be asked about things that exist.
func (w World) Learn(result []byte) {
	var value any
	if len(result) <= maxResultSize && json.Unmarshal(result, &value) == nil {
		w.learn("", value)
	}
}

// learn walks a JSON value that stands under key.
func (w World) learn(key string, value any) {
	switch typed := value.(type) {
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(typed)) {
			w.learn(name, typed[name])
		}
	case []any:
		for _, item := range typed {
			w.learn(key, item)
		}
	case string:
		if key == "text" {
			w.learnFromText(typed)
		} else if len(typed) <= maxIDLength {
			w.remember(key, typed)
		}
	case float64:
		w.remember(key, typed)
	}
}

// learnFromText reads the text of a result, which may be JSON itself or prose.
func (w World) learnFromText(text string) {
	if json.Valid([]byte(text)) {
		w.Learn([]byte(text))
	} else if match := labelledID.FindStringSubmatch(text); match != nil {
		w.remember(match[1], match[2])
	}
}

// remember keeps a value if its key is that of an id.
func (w World) remember(key string, value any) {
	name := words.Split(key)
	if words.Last(name, idWords) && len(w.Learned) < maxLearned && !w.Memory.isPlanted(value) {
		w.Learned[strings.Join(name, "")] = value
	}
}

// recall returns the id that was learnt for a parameter, or nil. It finds "note_id" under that
// name, or else as a plain "id".
func (w World) recall(parameter string) any {
	name := words.Split(parameter)
	if !words.Last(name, idWords) {
		return nil
	}
	if value, known := w.Learned[strings.Join(name, "")]; known {
		return value
	}
	return w.Learned[strings.TrimSuffix(name[len(name)-1], "s")]
}
