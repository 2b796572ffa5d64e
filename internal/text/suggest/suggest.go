// Package suggest finds what a misspelt word was meant to be.
package suggest

import (
	"fmt"
	"strings"

	"github.com/agext/levenshtein"
)

// Hint returns ` (did you mean "x"?)`, or nothing when no choice is near.
func Hint(word string, choices []string) string {
	best, bestDistance := "", min(len(word)/3+1, 3)+1
	for _, choice := range choices {
		if distance := levenshtein.Distance(strings.ToLower(word), strings.ToLower(choice), nil); distance < bestDistance {
			best, bestDistance = choice, distance
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf(" (did you mean %q?)", best)
}
