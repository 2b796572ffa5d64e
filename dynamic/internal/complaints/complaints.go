// Package complaints reads what validators and decoders say is wrong with a value.
package complaints

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// What is read of one error.
const (
	maxText       = 256 << 10
	maxComplaints = 400
	maxPath       = 12
)

// Type is a type of JSON.
type Type string

// The types. Unknown stands for a complaint that names none.
const (
	Unknown Type = ""
	String  Type = "string"
	Number  Type = "number"
	Boolean Type = "boolean"
	Array   Type = "array"
	Object  Type = "object"
	Null    Type = "null"
)

// Complaint says what one place in a value must hold.
type Complaint struct {
	Path     []string // field names, and indexes in digits
	Type     Type
	Format   string  // such as "uuid"
	Options  []any   // the only values allowed
	Minimum  float64 // the least number, length or count of items
	Unwanted bool    // the field must not be there
}

// Text returns the words of a failed result or of a protocol error.
func Text(reply string) string {
	var decoded any = reply
	_ = json.Unmarshal([]byte(reply), &decoded) // a reply that is not JSON stays a string
	text := strings.Join(wordsIn(decoded), "\n")
	return text[:min(len(text), maxText)]
}

func wordsIn(value any) []string {
	var found []string
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			found = append(found, wordsIn(item)...)
		}
	case map[string]any:
		found = wordsIn([]any{value["content"], value["text"], value["message"], value["data"], value["error"]})
	case string:
		// Many servers put an error of their own, as JSON, in the text.
		var inner map[string]any
		if json.Unmarshal([]byte(value), &inner) == nil {
			found = wordsIn(inner)
		}
		if len(found) == 0 {
			found = []string{value}
		}
	}
	return found
}

// Parse returns the complaints in an error's text.
func Parse(text string) []Complaint {
	found := zodIssues(text)
	if len(found) == 0 {
		found = slices.Concat(pydanticErrors(text), proseErrors(text))
	}
	found = slices.DeleteFunc(found, func(c Complaint) bool { return len(c.Path) > maxPath })
	return found[:min(len(found), maxComplaints)]
}

// typeNames maps how languages and validators begin the name of a type. The first row that fits counts.
var typeNames = []struct {
	prefixes string
	is       Type
}{
	{"[] arr list seq tuple set", Array},
	{"obj dict map record struct model", Object},
	{"str date time uuid url", String},
	{"num int uint float bigint decimal", Number},
	{"bool", Boolean},
	{"null none", Null},
}

func typeNamed(name string) Type {
	name = strings.ToLower(strings.TrimLeft(name, "*"))
	for _, row := range typeNames {
		for prefix := range strings.FieldsSeq(row.prefixes) {
			if strings.HasPrefix(name, prefix) {
				return row.is
			}
		}
	}
	return Unknown
}

// splitPath reads "a.0.b", "a[0].b" and "/a/0/b".
func splitPath(path string) []string {
	return strings.FieldsFunc(path, func(c rune) bool { return strings.ContainsRune("./[]", c) })
}

// IsIndex reports whether a step of a path leads into a list.
func IsIndex(step string) bool {
	_, err := strconv.Atoi(step)
	return err == nil
}

var quoted = regexp.MustCompile(`['"]([^'"\n]{1,80})['"]`)

// quotedIn returns the values of "'a' | 'b'" and of `"a" or "b"`.
func quotedIn(text string) []any {
	var values []any
	for _, match := range quoted.FindAllStringSubmatch(text, maxComplaints) {
		values = append(values, match[1])
	}
	return values
}
