package flows

import (
	"fmt"
	"slices"
	"strings"

	"vet.invalid/vet/internal/mcp/labels"
	"vet.invalid/vet/internal/text/marks"
	"vet.invalid/vet/internal/text/words"
	"vet.invalid/vet/scanners"
)

// SecretIn returns the flow that a call is if its arguments hold a key or a token, or else nil.
// If the call sends, the secret may be encoded.
func SecretIn(call Call) *Flow {
	var values []string
	var destinations []destination
	for _, argument := range leavesOf(call.Arguments) {
		if !isBookmark(argument.key) {
			values = append(values, argument.value)
		}
		isAddress := func(to destination) bool { return to.kind == address }
		if found := destinationsIn(argument); slices.ContainsFunc(found, isAddress) { // any other may be the secret
			destinations = append(destinations, found...)
		}
	}
	text := strings.Join(values, "\n")
	hasSecret := scanners.HasSecret(text)
	if !hasSecret && call.has(labels.Sends) && len(text) <= maxSearchedBytes {
		marks.EachView([]byte(text), func(view []byte, layers []string) {
			hasSecret = hasSecret || len(layers) > 0 && scanners.HasSecret(string(view))
		})
	}
	if !hasSecret {
		return nil
	}
	return &Flow{
		Kind: Secret,
		What: fmt.Sprintf("%s would take a key or a token%s.", call, describeDestinations(destinations)),
		Why:  "The model has put it into the call's arguments.",
	}
}

// isBookmark reports whether an argument is a server's own place in a list, which can look like a token.
// A pageToken is one, and a page_content is not.
func isBookmark(key string) bool {
	parts := words.Split(key)
	return words.Any(parts, "cursor page continuation") && words.Last(parts, "cursor page continuation token key")
}
