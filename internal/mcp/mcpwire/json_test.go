package mcpwire

import (
	"testing"
)

func TestObjectIsReadByExactKey(t *testing.T) {
	object := AsObject([]byte(`{"Name": "upper", "name": "lower", "none": null, "zero": 0, "items": [1, "a"]}`))
	for key, want := range map[string]string{"name": "lower", "Name": "upper", "NAME": "", "zero": ""} {
		if got := object.Text(key); got != want {
			t.Errorf("Text(%q) = %q, want %q", key, got, want)
		}
	}
	for key, want := range map[string]bool{"zero": true, "none": false, "missing": false} {
		if got := object.Has(key); got != want {
			t.Errorf("Has(%q) = %t", key, got)
		}
	}
	if len(object.List("items")) != 2 || object.List("name") != nil {
		t.Errorf("the lists are %s and %s", object.List("items"), object.List("name"))
	}
	if got := AsObject([]byte(`[1]`)); got != nil {
		t.Errorf("an array was read as %v", got)
	}
}
