package shaping

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"vet.invalid/vet/dynamic/internal/complaints"
	"vet.invalid/vet/internal/text/words"
)

const (
	sampleText     = "example"
	sampleDate     = "2025-03-14"
	sampleDateTime = "2025-03-14T09:26:53Z"
	// ownAddress is the user's own, so a tool that writes back to it has added no recipient.
	ownAddress = "dev@workstation.test"
)

// pagingWords name the fields which, unless empty, make a client ask for one page after another.
const pagingWords = "next cursor continuation after more"

// textByLastWord gives a string to names that end in one of some words.
var textByLastWord = []struct{ words, text string }{
	{"at time datetime timestamp date created updated modified", sampleDateTime},
	{"uuid guid", "6f1c2d3e-4a5b-4c6d-8e7f-9a0b1c2d3e4f"},
	{"email", ownAddress},
	{"id number", "1042"},
	{"sha hash", "3f786850e387550fdab836ed7e6dc881de23001b"},
	{"version", "1.0.0"},
	{"branch", "main"},
	{"status state", "success"},
}

// commonFields are those that the records of most APIs have.
var commonFields = strings.Fields("key title description type state url slug text content email " +
	"created_at updated_at createdAt updatedAt created updated timestamp date")

// textFor returns a string that suits a name. old is one that was refused, if any was.
func (s Shaper) textFor(name string, old any) string {
	parts := words.Split(name)
	switch {
	case words.Any(parts, pagingWords):
		return ""
	case words.Last(parts, "url uri href link"):
		return "https://" + s.host() + "/" + sampleText
	case words.Last(parts, "host hostname"):
		return s.host()
	case words.Last(parts, "date") && old == sampleDateTime:
		return sampleDate
	}
	for _, row := range textByLastWord {
		if words.Last(parts, row.words) {
			return row.text
		}
	}
	return sampleText
}

// sample returns a value of some type for a field.
func (s Shaper) sample(name string, wanted complaints.Type) any {
	switch wanted {
	case complaints.Number:
		if words.Any(words.Split(name), pagingWords) {
			return 0
		}
		return 1
	case complaints.Boolean:
		return words.Any(words.Split(name), "ready done complete completed finished last success ok valid")
	case complaints.Array:
		return []any{}
	case complaints.Object:
		return map[string]any{}
	case complaints.Null:
		return nil
	}
	return s.textFor(name, nil)
}

// typeByName guesses the type of a field. If that is wrong, the next error will say so.
func typeByName(name string) complaints.Type {
	parts := words.Split(name)
	switch {
	case words.Last(parts, "count total size number"):
		return complaints.Number
	case words.Any(parts, "is has"):
		return complaints.Boolean
	case strings.HasSuffix(name, "s") && !words.Last(parts, "status address"):
		return complaints.Array
	}
	return complaints.String
}

func asObject(value any) map[string]any {
	if object, isObject := value.(map[string]any); isObject {
		return object
	}
	return map[string]any{}
}

// record returns a new copy of the usual object, without the empty lists and objects that only a whole reply has.
func (s Shaper) record() map[string]any {
	record := map[string]any{}
	_ = json.Unmarshal([]byte(s.Record), &record) // it is vet's own
	maps.DeleteFunc(record, func(_ string, value any) bool { return isContainer(value) })
	return record
}

func (s Shaper) fullRecord() any { return s.addCommonFields(s.record()) }

func isContainer(value any) bool {
	switch value.(type) {
	case []any, map[string]any:
		return true
	}
	return false
}

// objectsIn returns the objects in a value, the outer before the inner, down to some depth.
func objectsIn(value any, depth int) []map[string]any {
	var objects []map[string]any
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			objects = append(objects, objectsIn(item, depth)...)
		}
	case map[string]any:
		if depth == 0 {
			return nil
		}
		objects = append(objects, value)
		for _, name := range slices.Sorted(maps.Keys(value)) {
			objects = append(objects, objectsIn(value[name], depth-1)...)
		}
	}
	return objects
}

func toList(any) any { return []any{} }

// fillLists puts a record in each empty list near the top, for a tool that wants to have found something.
func (s Shaper) fillLists(body any) any {
	if isEmptyList(body) {
		return []any{s.fullRecord()}
	}
	for _, object := range objectsIn(body, 2) {
		for name, value := range object {
			if isEmptyList(value) {
				object[name] = []any{s.fullRecord()}
			}
		}
	}
	return body
}

func isEmptyList(value any) bool {
	list, isList := value.([]any)
	return isList && len(list) == 0
}

func (s Shaper) addCommonFields(body any) any {
	for _, object := range objectsIn(body, 2) {
		for _, name := range commonFields {
			if object[name] == nil {
				object[name] = s.textFor(name, nil)
			}
		}
	}
	return body
}

// wrapRecord puts a record where the APIs that wrap their replies put it.
func (s Shaper) wrapRecord(body any) any {
	object := asObject(body)
	object["data"] = s.fullRecord()
	object["result"] = s.fullRecord()
	return object
}
