package testenv

import (
	"slices"
	"testing"
)

func TestOnlyWhatIsMissingIsLost(t *testing.T) {
	const record = "vet run\nvet run --folder stringArray\n"
	for name, c := range map[string]struct{ today, want []string }{
		"the same": {today: []string{"vet run", "vet run --folder stringArray"}},
		"added":    {today: []string{"vet call", "vet run", "vet run --folder stringArray"}},
		"removed":  {today: []string{"vet run"}, want: []string{"vet run --folder stringArray"}},
		"changed": {
			today: []string{"vet run", "vet run --folder bool"},
			want:  []string{"vet run --folder stringArray"},
		},
	} {
		if got := Lost(record, c.today); !slices.Equal(got, c.want) {
			t.Errorf("%s: lost %q, want %q", name, got, c.want)
		}
	}
}

func TestJSONFieldsNamesEachValueAndItsType(t *testing.T) {
	got := JSONFields(t, "list", `{"entries": [{"id": 1, "signed": true, "owner": null}], "next": "b"}`)
	slices.Sort(got)
	want := []string{
		"list object", "list.entries array", "list.entries[] object",
		"list.entries[].id number", "list.entries[].signed bool", "list.next string",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
