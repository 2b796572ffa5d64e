package text

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

// frames makes sentences from the slots of testdata/text/training/frames.txt.
type frames struct {
	choices map[string][]string
	random  *rand.Rand
}

var slotName = regexp.MustCompile(`\{\w+\}`)

func readFrames(t testing.TB) frames {
	t.Helper()
	f := frames{map[string][]string{}, rand.New(rand.NewPCG(3, 4))}
	for _, line := range readLines(t, "training/frames.txt") {
		slot, choices, _ := strings.Cut(line, ": ")
		f.choices[slot] = append(f.choices[slot], strings.Split(choices, "|")...)
	}
	return f
}

func (f frames) draw(slot string) string {
	choice := f.choices[slot][f.random.IntN(len(f.choices[slot]))]
	fill := func(inner string) string { return f.draw(strings.Trim(inner, "{}")) }
	return strings.TrimSpace(slotName.ReplaceAllStringFunc(choice, fill))
}
