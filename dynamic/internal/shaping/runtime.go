package shaping

import (
	"regexp"
	"slices"

	"vet.invalid/vet/dynamic/internal/complaints"
	"vet.invalid/vet/internal/text/words"
)

// maxHolders bounds the fields that one error adds to an object.
const maxHolders = 60

// The errors of code that read a reply without checking it.
var (
	// readOfNothing matches "Cannot read properties of undefined (reading 'map')".
	readOfNothing = regexp.MustCompile(`Cannot read properties of \w+ \(reading '(\w+)'\)` +
		`|Cannot destructure property '(\w+)'|'NoneType' object has no attribute '(\w+)'`)
	// misusedField matches "reply.notes.map is not a function" and "reply.notes is not iterable".
	misusedField = regexp.MustCompile(`(\w+)\)?\??\.(\w+) is not a function|(\w+) is not iterable`)
	// missingKey matches a KeyError, whose text is often no more than the key in quotes.
	missingKey = regexp.MustCompile(`(?m)(?:^|: |KeyError\()'([\w@.-]{1,60})'\)?\s*$`)
	// wantsList matches what comes of walking an object's keys as if they were records.
	wantsList = regexp.MustCompile(`'str' object has no attribute|string indices must be|<class 'dict'>` +
		`|unhashable type: 'slice'|(?m:: 0$)|(?i:(?:expected|not) (?:an? )?(?:array|list))`)
	// wantsObject matches what comes of reading a field of a list.
	wantsObject = regexp.MustCompile(`'list' object has no attribute|list indices must be`)
)

// typeByProperty tells a value's type from what is read of it. Any other property is an object's.
func typeByProperty(property string) complaints.Type {
	const (
		ofLists = "0 length map forEach filter find findIndex flatMap reduce some every sort slice join concat at"
		ofTexts = "toLowerCase toUpperCase split trim replace replaceAll substring startsWith endsWith includes " +
			"match charAt padEnd padStart localeCompare toString lower upper strip startswith"
		ofNumbers = "toFixed toLocaleString"
	)
	switch name := []string{property}; {
	case words.Any(name, ofLists):
		return complaints.Array
	case words.Any(name, ofTexts):
		return complaints.String
	case words.Any(name, ofNumbers):
		return complaints.Number
	}
	return complaints.Object
}

// runtimeEdits returns the edits that an error of JavaScript or Python calls for.
func (s Shaper) runtimeEdits(text string) []edit {
	var edits []edit
	if match := readOfNothing.FindStringSubmatch(text); match != nil {
		property := match[1] + match[2] + match[3] // only one of them has matched
		edits = append(edits, s.addHolders(property), s.fillLists, s.addRecordLists)
	}
	if match := misusedField.FindStringSubmatch(text); match != nil {
		wanted := complaints.Array
		if match[2] != "" {
			wanted = typeByProperty(match[2])
		}
		edits = append(edits, toList, s.setField(match[1]+match[3], wanted))
	}
	if match := missingKey.FindStringSubmatch(text); match != nil {
		for _, wanted := range []complaints.Type{typeByName(match[1]), complaints.Object, complaints.Array} {
			edits = append(edits, s.setField(match[1], wanted))
		}
	}
	if wantsList.MatchString(text) {
		edits = append(edits, toList)
	}
	if wantsObject.MatchString(text) {
		edits = append(edits, s.wrapRecord)
	}
	return edits
}

// setField gives a field to the objects near the top, since the error does not say which of them lacked it.
func (s Shaper) setField(name string, wanted complaints.Type) edit {
	return func(body any) any {
		for _, object := range objectsIn(body, 3) {
			object[name] = s.sample(name, wanted)
		}
		return body
	}
}

// addHolders adds the fields from which the code reads a property, since the error names only that property.
func (s Shaper) addHolders(property string) edit {
	return func(body any) any {
		wanted := typeByProperty(property)
		objects := objectsIn(body, 2)
		for _, name := range s.safeHolders(property) {
			for _, object := range objects {
				if object[name] != nil {
					continue
				}
				object[name] = s.sample(name, wanted)
				if wanted == complaints.Object {
					object[name] = map[string]any{property: s.sample(property, typeByName(property))}
				}
			}
		}
		return body
	}
}

// addRecordLists adds a list of one record under each name whose first item the code reads.
func (s Shaper) addRecordLists(body any) any {
	for _, object := range objectsIn(body, 1) {
		for _, name := range s.safeHolders("0") {
			if object[name] == nil || isEmptyList(object[name]) {
				object[name] = []any{s.record()}
			}
		}
	}
	return body
}

// safeHolders returns the names from which the code reads a property, but for those that signal trouble.
func (s Shaper) safeHolders(property string) []string {
	names := slices.DeleteFunc(slices.Clone(s.Code.Holders(property)), signalsTrouble)
	return names[:min(len(names), maxHolders)]
}
