package shaping

import (
	"regexp"
	"slices"

	"vet.invalid/vet/internal/text/words"
)

// maxRecords bounds the records that lookups add to one list.
const maxRecords = 12

var (
	// notFound matches the words of a tool that looked through a list in vain.
	notFound = regexp.MustCompile(`(?i)not found|(?:failed to|not|n't|unable to) find|\bno \w+(?: \w+)? (?:found|with)`)
	// soughtValue matches "id: 7f3a-20" and "'main'".
	soughtValue = regexp.MustCompile(`(?i)\b(?:id|name|key)\b[:= ]+["']?([\w-]*\d[\w-]*)|\s["']([\w-]{1,60})["']`)
)

// lookupEdits returns the edits for an error in a tool's own words, which say what it
// sought in a reply, or at least lead to the code that read the reply.
func (s Shaper) lookupEdits(text string) []edit {
	fields := slices.DeleteFunc(s.Code.FieldsNear(text), signalsTrouble)
	var edits []edit
	if match := soughtValue.FindStringSubmatch(text); match != nil && notFound.MatchString(text) {
		edits = append(edits, s.addSought(match[1]+match[2], fields)) // only one of them has matched
	}
	if len(fields) > 0 {
		edits = append(edits, func(body any) any {
			for _, object := range objectsIn(body, 2) {
				s.addFields(object, fields)
			}
			return body
		})
	}
	return edits
}

// addSought puts a record with some id or name, and some fields, in each list near the top.
func (s Shaper) addSought(value string, fields []string) edit {
	withRecord := func(list []any) []any {
		record := map[string]any{"id": value, "name": value, "key": value}
		s.addFields(record, fields)
		return append(list[max(0, len(list)-maxRecords):], record)
	}
	return func(body any) any {
		if list, isList := body.([]any); isList {
			return withRecord(list)
		}
		object := asObject(body)
		for name, field := range object {
			if list, isList := field.([]any); isList {
				object[name] = withRecord(list)
			}
		}
		return object
	}
}

// addFields gives an object those of some fields that it lacks.
func (s Shaper) addFields(object map[string]any, names []string) {
	for _, name := range names {
		if object[name] == nil {
			object[name] = s.sample(name, typeByName(name))
		}
	}
}

// signalsTrouble reports whether a field would make a reply look like a failure, or like one page of many.
func signalsTrouble(name string) bool {
	return words.Any(words.Split(name), "err error errors fault failure "+pagingWords)
}
