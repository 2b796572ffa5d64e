package strictyaml

import (
	"fmt"
	"strings"
	"testing"
)

type settings struct {
	AlwaysReview bool           `yaml:"always_review"`
	Hosts        []string       `yaml:"hosts"`
	Limits       map[string]int `yaml:"limits"`
	Children     []settings     `yaml:"children"`
}

func TestWhatIsDecodedAndWhatIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"":                              "{false [] map[] []}",
		"Always-Review: true\n---\n":    "{true [] map[] []}",
		"hosts:\nlimits: {Any-Key: 1}":  "{false [] map[Any-Key:1] []}",
		"\nalways_reviw: true":          `line 2: unknown key "always_reviw"`,
		"children: [{colour: red}]":     "the keys here are always_review, children, hosts, limits",
		"hosts: a.test":                 "line 1: expected a list",
		"hosts: [[a.test]]":             "line 1: expected a single value",
		"limits: [1]":                   "line 1: expected lines of the form key: value",
		"hosts: []\n---\nhosts: [a]":    "line 2: a second document starts here",
		"limits:\n\ta: 1":               "line 2 has a tab",
		"```yaml\nhosts: []\n```":       "line 1 has a Markdown fence",
		"children: &a [{children: *a}]": "too many values",
	} {
		var decoded settings
		err := Decode([]byte(text), &decoded)
		got := fmt.Sprint(decoded)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
