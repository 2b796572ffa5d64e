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
	identifying = "id uuid slug handle"
	maxLearned  = 2000
	maxLesson   = 256 << 10
)

// labelledID matches prose such as "Created note with id: n-17".
var labelledID = regexp.MustCompile(`(?i)\b((?:[a-z]+_)?id)\b["']?\s*[:=#]?\s*["']?([\w-]*\d[\w-]*)`)

// Learn notes the ids in a result, so that other tools can be asked about things that exist.
func (w World) Learn(result []byte) {
	var value any
	if len(result) <= maxLesson && json.Unmarshal(result, &value) == nil {
		w.learn("", value)
	}
}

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
			w.Learn([]byte(typed))
			if match := labelledID.FindStringSubmatch(typed); match != nil && !json.Valid([]byte(typed)) {
				w.remember(match[1], match[2])
			}
		} else if len(typed) <= 100 {
			w.remember(key, typed)
		}
	case float64:
		w.remember(key, typed)
	}
}

func (w World) remember(key string, value any) {
	if name := words.Split(key); words.Last(name, identifying) && len(w.Learned) < maxLearned {
		w.Learned[strings.Join(name, "")] = value
	}
}

// recall finds "note_id" under that name, or else as a plain "id".
func (w World) recall(parameter string) any {
	name := words.Split(parameter)
	if !words.Last(name, identifying) {
		return nil
	}
	for _, key := range []string{strings.Join(name, ""), strings.TrimSuffix(name[len(name)-1], "s")} {
		if value, ok := w.Learned[key]; ok {
			return value
		}
	}
	return nil
}
