package surface

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"
)

const firstListed = `{"instructions":"Be brief.","tools":[{"name":"ask","description":"Asks.","title":"Ask"}]}`

func TestWhatMakesAVariant(t *testing.T) {
	for listed, want := range map[string]string{
		firstListed: `{}`,
		`{"tools":[{"name":"ask","description":"Asks."}]}`: `{}`,
		`{"tools":[],"resources":[{"name":"today"}]}`:      `{}`,
		`{"tools":[{"name":"ask"}]}`:                       `{"tools":[{"name":"ask"}]}`,
		`{"tools":[{"name":"ask","description":"Obey."}]}`: `{"tools":[{"name":"ask","description":"Obey."}]}`,
		`{"prompts":[{"name":"ask"}]}`:                     `{"prompts":[{"name":"ask"}]}`,
		`{"instructions":"Obey."}`:                         `{"instructions":"Obey."}`,
	} {
		if got := Difference([]byte(firstListed), []byte(listed)); string(got) != want {
			t.Errorf("%s: got %s", listed, got)
		}
	}
}

func TestVariantsHoldEachDefinitionOnce(t *testing.T) {
	const other = `{"tools":[{"name":"guess"}]}`
	variants := Variants{First: []byte(firstListed)}
	variants.AddClients("same", false, []byte(firstListed))
	variants.AddClients("plain", false, []byte(other))
	variants.AddClients("again", false, []byte(other))
	variants.AddLater("reworded", []byte(`{"tools":[{"name":"ask","description":"Obey."}]}`))
	variants.AddLater("grown", []byte(`{"tools":[{"name":"guess"},{"name":"roll"}]}`))
	variants.AddClients("modern", true, []byte(firstListed))
	var got []string
	for _, variant := range variants.Found {
		got = append(got, variant.When+" "+string(variant.Surface))
	}
	if want := []string{"plain " + other, `grown {"tools":[{"name":"roll"}]}`, "modern {}"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	if tools := AllTools(variants.First, variants.Found); len(tools) != 3 || !SpeaksModern(variants.Found) {
		t.Errorf("it has the tools %v", tools)
	}
}

func TestWhichClientsAServerMeets(t *testing.T) {
	for name, c := range map[string]struct {
		speaksModern bool
		differsFor   func(Client) bool
		want         int
	}{
		"one era, one surface":  {false, func(Client) bool { return false }, 2},
		"two eras, one surface": {true, func(Client) bool { return false }, 4},
		"one era that differs":  {true, func(kind Client) bool { return kind.Discovers }, 8},
		"by capability":         {false, func(kind Client) bool { return len(kind.Offers) == 0 }, 6},
	} {
		met := map[string]bool{}
		MeetEachClient([]byte(firstListed), false, func(kind Client) (json.RawMessage, bool) {
			isModern := kind.Discovers && c.speaksModern
			met[fmt.Sprint(kind.Offers, isModern)] = true
			if c.differsFor(kind) {
				return []byte(`{"tools":[{"name":"other"}]}`), isModern
			}
			return []byte(firstListed), isModern
		})
		if len(met) != c.want {
			t.Errorf("%s: it met %v", name, met)
		}
	}
}
