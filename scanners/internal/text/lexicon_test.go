package text

import (
	"slices"
	"testing"
)

func TestLongestPhraseWins(t *testing.T) {
	words := newLexicon(1 << 8)
	words.add("system", setOf(model))
	words.add("system prompt", setOf(secret))
	words.add("send*", setOf(verb))
	for _, c := range []struct {
		text    string
		meaning conceptSet
		end     int
	}{
		{"system call", setOf(model), 6},
		{"System-Prompt.", setOf(secret), 13},
		{"system\n  prompt", setOf(secret), 15},
		{"system prompted", setOf(model), 6},
		{"systems", conceptSet{}, 0},
		{"senden", setOf(verb), 4},
	} {
		if meaning, end := words.longest(c.text, 0); meaning != c.meaning || end != c.end {
			t.Errorf("%q: got %v up to %d", c.text, meaning, end)
		}
	}
}

func TestInflection(t *testing.T) {
	for noun, want := range map[string]string{"key": "keys", "entry": "entries", "hash": "hashes", "file": "files"} {
		if got := plural(noun); got != want {
			t.Errorf("the plural of %s is %s", noun, got)
		}
	}
	for phrase, want := range map[string][]string{
		"leave out": {"leaving out", "left out"},
		"copy":      {"copying", "copied"},
		"drop":      {"dropping", "dropped"},
	} {
		got := participles(phrase)
		if !slices.Contains(got, want[0]) || !slices.Contains(got, want[1]) {
			t.Errorf("the participles of %s are %q", phrase, got)
		}
	}
}
