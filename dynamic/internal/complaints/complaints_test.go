package complaints

import (
	"fmt"
	"testing"
)

func TestWhatValidatorsSay(t *testing.T) {
	ownerID := []string{"owner", "id"}
	for text, want := range map[string]Complaint{
		`Invalid: [{"code": "invalid_type", "expected": "number", "path": ["owner", "id"]}]`: {
			Path: ownerID,
			Type: Number,
		},
		`[{"code": "invalid_value", "values": ["a"], "path": ["items", 0]}]`: {
			Path:    []string{"items", "0"},
			Options: []any{"a"},
		},
		`[{"code": "too_small", "origin": "array", "minimum": 2}]`:           {Type: Array, Minimum: 2},
		`[{"code": "unrecognized_keys", "keys": ["id"], "path": ["owner"]}]`: {Path: ownerID, Unwanted: true},

		"1 error\nowner.id\n  Input should be a valid integer [type=int_parsing]":  {Path: ownerID, Type: Number},
		"expected string, received undefined\n  → at owner.id":                     {Path: ownerID, Type: String},
		"data/owner must have required property 'id'":                              {Path: ownerID},
		"missing field `id` at line 1":                                             {Path: []string{"id"}},
		"cannot unmarshal string into Go struct field Note.owner.id of type int64": {Path: ownerID, Type: Number},
	} {
		if got := Parse(text); fmt.Sprint(got) != fmt.Sprint([]Complaint{want}) {
			t.Errorf("%s: got %+v, want %+v", text, got, want)
		}
	}
	if got := Parse("The note was not found."); len(got) > 0 {
		t.Errorf("plain prose gave %+v", got)
	}
}

func TestTheWordsOfAnError(t *testing.T) {
	for _, reply := range []string{
		`no such note`,
		`{"code": -32602, "message": "no such note"}`,
		`{"isError": true, "content": [{"type": "text", "text": "{\"error\": \"no such note\"}"}]}`,
	} {
		if got := Text(reply); got != "no such note" {
			t.Errorf("%s: got %q", reply, got)
		}
	}
}
