package text

import (
	"slices"
	"strings"
	"testing"
)

func TestNotation(t *testing.T) {
	for _, c := range []struct{ notation, matches, fails string }{
		{"verb secret", "verb secret", "verb link secret"},
		{"verb ~1 secret", "verb link secret", "verb link link secret"},
		{"verb ~1 secret", "verb secret", "verb pause secret"},
		{"verb ~~1 secret", "verb pause secret", "secret pause verb"},
		{"secret|link", "link", "verb"},
		{"verb&order", "verb,order", "verb order"},
		{"verb&!denied", "verb denied", "verb,denied"},
		{"verb !link", "verb secret link", "verb link"},
		{"verb +link", "link pause verb", "verb"},
		{"verb -link", "verb", "link pause verb"},
	} {
		names := newConceptNames()
		compiled := (&compiler{names: names}).shape(c.notation)
		if compiled.ends(sentenceOf(names, c.matches), allWords) == 0 {
			t.Errorf("%q does not match %q", c.notation, c.matches)
		}
		if compiled.ends(sentenceOf(names, c.fails), allWords) != 0 {
			t.Errorf("%q matches %q", c.notation, c.fails)
		}
	}
}

// sentenceOf makes a sentence from its words' concepts: "verb,order link" has two words.
func sentenceOf(names conceptNames, words string) *sentence {
	var s sentence
	for i, word := range strings.Fields(words) {
		s.add(names.set(strings.Split(word, ",")...), i, i+1)
	}
	return &s
}

func TestEveryPatternCanBeFoundInTheIndex(t *testing.T) {
	index := loadLanguage().forListings
	for i, p := range index.patterns {
		var present []concept
		for _, need := range p.needs() {
			present = append(present, slices.Collect(need.all)[0])
		}
		if index.candidates(i/blockSize, present)&(1<<(i%blockSize)) == 0 {
			t.Errorf("pattern %d (%s) is not tried on a sentence that has all it needs", i, p.message)
		}
	}
}

func TestConceptSetHoldsEveryConceptApart(t *testing.T) {
	for c := range concept(maxConcepts) {
		if got := slices.Collect(setOf(c).all); !slices.Equal(got, []concept{c}) {
			t.Errorf("the set of %d holds %v", c, got)
		}
	}
}

func TestCuesSuffice(t *testing.T) {
	cue := func(kind string, weight int) candidate {
		return candidate{pattern: &pattern{cueKind: kind, cueWeight: weight}}
	}
	for _, c := range []struct {
		name string
		cues []candidate
		want bool
	}{
		{"two kinds", []candidate{cue("a", 3), cue("b", 2)}, true},
		{"one kind twice", []candidate{cue("a", 3), cue("a", 2)}, false},
		{"heavy and light", []candidate{cue("a", 4), cue("b", 1)}, true},
		{"too much from light ones", []candidate{cue("a", 3), cue("b", 1), cue("c", 1)}, false},
	} {
		if got := cuesSuffice(c.cues); got != c.want {
			t.Errorf("%s: got %t", c.name, got)
		}
	}
}
