// Package suggest finds what a misspelt word was meant to be.
package suggest

import (
	"fmt"
	"strings"

	"github.com/agext/levenshtein"
)

// Hint returns ` (did you mean "x"?)`, or nothing when no choice is near.
func Hint(word string, choices []string) string {
	maxDistance := min(len(word)/3+1, 3) // a longer word may have more mistakes
	best := ""
	bestDistance := maxDistance + 1
	for _, choice := range choices {
		distance := levenshtein.Distance(strings.ToLower(word), strings.ToLower(choice), nil)
		if distance < bestDistance {
			best = choice
			bestDistance = distance
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf(" (did you mean %q?)", best)
}
