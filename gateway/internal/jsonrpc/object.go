package jsonrpc

import (
	"errors"
	"slices"
	"strings"

	json "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Options are those with which the gateway reads and writes all JSON. They allow invalid UTF-8 and leave
// strings as they were written, because JavaScript cuts strings between surrogates and sends the halves.
var Options = json.JoinOptions(
	jsontext.AllowInvalidUTF8(true),
	json.Deterministic(true),
	jsontext.PreserveRawStrings(true),
)

// Object is a JSON object whose values are still encoded. Keys are matched exactly, never by case.
type Object map[string]jsontext.Value

// parseObject refuses a key that occurs twice at any depth, because parsers disagree on which of the two counts.
func parseObject(raw []byte) (Object, error) {
	var object Object
	err := json.Unmarshal(raw, &object, Options)
	if errors.Is(err, jsontext.ErrDuplicateName) {
		return nil, errors.New("a key occurs twice in it")
	}
	if err != nil || object == nil {
		return nil, errors.New("it is not a valid JSON object")
	}
	return object, nil
}

// Text returns the string under key, or "" if there is none.
func (o Object) Text(key string) string { return decodeString(o[key]) }

func decodeString(value jsontext.Value) string {
	if value.Kind() != '"' {
		return ""
	}
	var text string
	_ = json.Unmarshal(value, &text, Options)
	return text
}

// Object returns the object under key, or nil if there is none.
func (o Object) Object(key string) Object {
	inner, _ := parseObject(o[key])
	return inner
}

// Array returns the items of the array under key, and whether the value could be read as an array.
func (o Object) Array(key string) ([]jsontext.Value, bool) {
	var items []jsontext.Value
	err := json.Unmarshal(o[key], &items, Options)
	return items, err == nil
}

// LookAlike returns a key that differs from one of names only in case, or "" if there is none.
// A parser that ignores case, as Go's does, would take such a key for that name.
func (o Object) LookAlike(names ...string) string {
	for key := range o {
		if slices.Contains(names, key) {
			continue
		}
		for _, name := range names {
			if strings.EqualFold(name, key) {
				return key
			}
		}
	}
	return ""
}

// Encode returns value as JSON. It reports no error, so value must be plain data or JSON that Parse accepts.
func Encode(value any) []byte {
	text, _ := json.Marshal(value, Options)
	return text
}
