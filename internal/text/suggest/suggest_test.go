package suggest

import "testing"

func TestHint(t *testing.T) {
	choices := []string{"scan", "rescan", "approve"}
	for word, want := range map[string]string{
		"aprove":       ` (did you mean "approve"?)`,
		"SCAM":         ` (did you mean "scan"?)`,
		"recan":        ` (did you mean "rescan"?)`,
		"sc":           "",
		"approve-them": "",
	} {
		if got := Hint(word, choices); got != want {
			t.Errorf("%s: got %q, want %q", word, got, want)
		}
	}
}
