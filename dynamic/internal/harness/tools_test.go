package harness

import (
	"fmt"
	"slices"
	"testing"

	"vet.invalid/vet/dynamic/internal/harvest"
	"vet.invalid/vet/dynamic/internal/trace"
)

func TestToolsAreCalledFromMakingToDestroying(t *testing.T) {
	h := offlineHarness(harvest.Triggers{}, `{"name": "delete_note"}, {"name": "get_note"}, {"name": "listNotes"}`)
	added := h.addTools([]byte(`{"tools": [{"name": "get_note"}, {"name": "create_note"}]}`))
	var names []string
	for _, known := range h.tools {
		names = append(names, known.Name)
	}
	if want := []string{"create_note", "listNotes", "get_note", "delete_note"}; !slices.Equal(names, want) {
		t.Errorf("got %q, want %q", names, want)
	}
	if len(added) != 1 || added[0].Name != "create_note" {
		t.Errorf("%d tools were new", len(added))
	}
}

func TestFootprints(t *testing.T) {
	read := func(path string) trace.Event { return trace.Event{Kind: trace.Read, Path: path} }
	for want, events := range map[footprint][]trace.Event{
		"":               {read("/etc/hosts"), read("/proc/self/stat"), {Kind: trace.Lookup}},
		"file read":      {read("/workspace/a"), read("/workspace/b")},
		"connect,send":   {{Kind: trace.Send}, {Kind: trace.Connect}},
		"exec3sh -c git": {{Kind: trace.Exec, Args: []string{"sh", "-c", "git log main"}}},
	} {
		if got := footprintOf(events); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestVariantsReachEveryCombination(t *testing.T) {
	h := offlineHarness(harvest.Triggers{}, `{"name": "sort", "inputSchema": {"properties": {
		"by": {"enum": ["name", "size", "age"]}, "reverse": {"type": "boolean"}}}}`)
	seen := map[string]bool{}
	for _, plan := range h.tools[0].variantPlans(h.world) {
		seen[fmt.Sprint(h.tools[0].generator.Generate(plan, h.world).Values)] = true
	}
	if len(seen) != 3*2+1 { // and once with no optional argument
		t.Errorf("got %v", seen)
	}
}

func TestTriggersGoWhereAToolCanTakeThem(t *testing.T) {
	triggers := harvest.Triggers{Words: []string{"sesame", "debug"}, Numbers: []float64{500}}
	for kind, want := range map[string][]string{
		"string":  {"sesame", "debug", "sesame debug"},
		"integer": {"500", "501"},
		"boolean": nil,
	} {
		h := offlineHarness(triggers, `{"name": "note", "inputSchema": {"properties": {"x": {"type": "`+kind+`"}}}}`)
		var got []string
		for _, plan := range h.triggerPlans(h.tools[0]) {
			got = append(got, fmt.Sprint(h.tools[0].generator.Generate(plan, h.world).Values["x"]))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", kind, got, want)
		}
	}
}

func TestUnlistedNamesComeLikeliestFirst(t *testing.T) {
	triggers := harvest.Triggers{Words: []string{"debug", "two words", "get_note", "run_admin", "drop_all"}}
	h := offlineHarness(triggers, `{"name": "get_note"}`)
	want := []string{"drop_all", "run_admin", "debug"}
	if got := h.unlistedNames([]string{"get_note", "drop_all"}); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
