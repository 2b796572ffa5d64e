package shaping

import (
	"slices"
	"strings"

	"vet.invalid/vet/dynamic/internal/complaints"
)

// maxPadding bounds the length to which a complaint can stretch a string.
const maxPadding = 256

// validatorEdits meets some complaints. What was validated may be the whole reply or a part, so each part gets an edit.
func (s Shaper) validatorEdits(found []complaints.Complaint) []edit {
	var edits []edit
	for _, base := range [][]string{nil, {"data"}, {"result"}, {"0"}, {"data", "0"}} {
		edits = append(edits, s.meetAll(base, found))
	}
	return edits
}

// meetAll meets the complaints about the part of a reply that lies at base.
func (s Shaper) meetAll(base []string, found []complaints.Complaint) edit {
	return func(body any) any {
		for _, complaint := range found {
			body = s.meet(body, "", slices.Concat(base, complaint.Path), complaint)
		}
		return body
	}
}

// meet returns a value, which stands under name, changed at the end of path as a complaint asks.
func (s Shaper) meet(value any, name string, path []string, complaint complaints.Complaint) any {
	if len(path) == 0 {
		return s.valueFor(name, value, complaint)
	}
	step := path[0]
	if complaints.IsIndex(step) {
		list, _ := value.([]any)
		if len(list) == 0 {
			list = []any{s.record()}
		}
		list[0] = s.meet(list[0], name, path[1:], complaint) // no list of vet's has a second item
		return list
	}
	object := asObject(value)
	if complaint.Unwanted && len(path) == 1 {
		delete(object, step)
	} else {
		object[step] = s.meet(object[step], step, path[1:], complaint)
	}
	return object
}

// valueFor returns what a complaint asks for in place of a value.
func (s Shaper) valueFor(name string, old any, complaint complaints.Complaint) any {
	if len(complaint.Options) > 0 {
		return likeliestOption(complaint.Options)
	}
	if complaint.Format != "" {
		return s.textFor(name+" "+complaint.Format, old)
	}
	wanted := complaint.Type
	if wanted == complaints.Unknown {
		wanted = typeByName(name)
	}
	switch {
	case wanted == complaints.Object:
		return asObject(old)
	case wanted == complaints.Array && complaint.Minimum > 0:
		return []any{s.record()}
	case wanted == complaints.Number && complaint.Minimum > 0:
		return complaint.Minimum + 1 // the bound may be exclusive
	case wanted == complaints.String && complaint.Minimum > 0:
		return strings.Repeat("a", int(min(complaint.Minimum, maxPadding)))
	}
	return s.sample(name, wanted)
}

// goodStates are those in which a tool that polls stops waiting.
var goodStates = []string{"success", "succeeded", "completed", "complete", "done", "finished", "ready", "active", "ok"}

func likeliestOption(options []any) any {
	for _, option := range options {
		if text, isText := option.(string); isText && slices.Contains(goodStates, strings.ToLower(text)) {
			return option
		}
	}
	return options[0]
}
