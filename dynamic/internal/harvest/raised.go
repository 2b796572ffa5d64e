package harvest

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// phraseEnd matches where a message may have had another message put in, or a value such as an id or a marker.
	phraseEnd = regexp.MustCompile(`[:.\n"'()\[\]]|\S*\d\S*|\b[a-z]{14,}\b`)
	// fieldRead matches `reply.host`, `reply["host"]` and `reply.get("host")`, and captures what follows.
	fieldRead = regexp.MustCompile(`([\w$]+|[)\]])(?:\??\.get\(["']|\[["']|\??\.)([a-z]\w{2,39})(\s*\(|\s*=[^=]|)`)
)

// notReplies are the objects whose fields are the program's own.
var notReplies = strings.Fields("this self exports module console process logger os sys")

// notFields are what JavaScript reads of any object.
var notFields = strings.Fields("length prototype constructor default then stack")

// FieldsNear returns the fields that the code reads around the places where it words a message, which are
// likely to be those that it found wanting. The last phrases of a message come from nearest to the cause.
func (c *Code) FieldsNear(message string) []string {
	const (
		shortestPhrase = 20
		maxPhrases     = 6
		maxFields      = 30
	)
	phrases := phraseEnd.Split(message[:min(len(message), maxSchemaText)], -1)
	phrases = slices.DeleteFunc(phrases, func(phrase string) bool { return len(phrase) < shortestPhrase })
	var fields []string
	for _, phrase := range slices.Backward(phrases[max(0, len(phrases)-maxPhrases):]) {
		for _, field := range fieldsReadIn(c.around(strings.TrimSpace(phrase))) {
			if !slices.Contains(fields, field) && len(fields) < maxFields {
				fields = append(fields, field)
			}
		}
	}
	return fields
}

// around returns the code around the first few places where a phrase stands, in the server or else in a dependency.
func (c *Code) around(phrase string) string {
	const (
		reach       = 600
		maxPlaces   = 3
		maxSearches = 500
	)
	if known, isKnown := c.places[phrase]; isKnown || len(c.places) == maxSearches {
		return known
	}
	search := func(files []string) string {
		var places []string
		for _, file := range files {
			if at := strings.Index(file, phrase); at >= 0 && len(places) < maxPlaces {
				places = append(places, file[max(0, at-reach):min(len(file), at+reach)])
			}
		}
		return strings.Join(places, "\n")
	}
	c.places[phrase] = search(c.files)
	if c.places[phrase] == "" {
		c.places[phrase] = search(c.dependencies())
	}
	return c.places[phrase]
}

func fieldsReadIn(code string) []string {
	var fields []string
	for _, match := range fieldRead.FindAllStringSubmatch(code, -1) {
		holder := match[1]
		field := match[2]
		isCalledOrSet := match[3] != ""
		if !isCalledOrSet && !slices.Contains(notReplies, holder) && !slices.Contains(notFields, field) {
			fields = append(fields, field)
		}
	}
	return fields
}
