package checks

import "strings"

// spareListChange drops a spare sandbox's word that a list has changed.
// Only the main sandbox is ever asked for lists, so only its word counts.
type spareListChange struct{}

func (spareListChange) Check(m Message) Decision {
	if m.FromSpare && strings.HasSuffix(m.Method, "list_changed") {
		return drop()
	}
	return forward(m)
}
