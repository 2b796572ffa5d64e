package listener

import (
	"os"
	"testing"
)

func TestTheTokensAreThoseOfTheFileAsItIsNow(t *testing.T) {
	const token = "0123456789abcdef"
	file := t.TempDir() + "/users.txt"
	write := func(text string) {
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write("ann " + token)
	complaints := 0
	tokens, err := WatchTokens(file, func(error) { complaints++ })
	if err != nil || tokens()[token] != "ann" {
		t.Fatalf("got %v, %v", tokens(), err)
	}
	write("robert " + token)
	if tokens()[token] != "robert" {
		t.Errorf("after a change: %v", tokens())
	}
	write("robert")
	if len(tokens())+len(tokens()) > 0 || complaints != 1 {
		t.Errorf("with a broken file: %v, and %d complaints", tokens(), complaints)
	}
}
