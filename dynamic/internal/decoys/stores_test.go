package decoys

import (
	"slices"
	"testing"

	"vet.invalid/vet/internal/credential"
)

func TestStoresWithADecoyAreThoseWithContents(t *testing.T) {
	var withDecoy, withContents []string
	for _, store := range credential.Stores() {
		if store.Decoy != "" {
			withDecoy = append(withDecoy, store.Name)
		}
	}
	for _, file := range decoyFiles {
		withContents = append(withContents, file.store)
	}
	slices.Sort(withDecoy)
	slices.Sort(withContents)
	if !slices.Equal(withDecoy, withContents) {
		t.Errorf("these stores have a decoy:\n%q\nbut decoyFiles has contents for:\n%q", withDecoy, withContents)
	}
}
