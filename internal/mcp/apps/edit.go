package apps

import (
	"encoding/json"

	"vet.invalid/vet/internal/mcp/mcpwire"
)

// An edit returns nil to leave a value as it is, an empty value to remove it, or else the value to put in its place.

func removeUnless(stays bool) json.RawMessage {
	if stays {
		return nil
	}
	return json.RawMessage{}
}

// editFields returns an object with each field edited, or nil if none has changed or it is no object.
func editFields(object json.RawMessage, edit func(key string, value json.RawMessage) json.RawMessage) json.RawMessage {
	fields := mcpwire.AsObject(object)
	isChanged := false
	for key, value := range fields {
		edited := edit(key, value)
		if edited == nil {
			continue
		}
		isChanged = true
		fields[key] = edited
		if len(edited) == 0 {
			delete(fields, key)
		}
	}
	return encodeIf(isChanged, fields)
}

// editItems is editFields for an array.
func editItems(array json.RawMessage, edit func(item json.RawMessage) json.RawMessage) json.RawMessage {
	var items []json.RawMessage
	_ = json.Unmarshal(array, &items) // what is no array has no items
	kept := []json.RawMessage{}
	isChanged := false
	for _, item := range items {
		if edited := edit(item); edited != nil {
			isChanged = true
			item = edited
		}
		if len(item) > 0 {
			kept = append(kept, item)
		}
	}
	return encodeIf(isChanged, kept)
}

func encodeIf(isChanged bool, value any) json.RawMessage {
	if !isChanged {
		return nil
	}
	text, _ := json.Marshal(value) // it was decoded from JSON
	return text
}
