package text

import (
	"slices"
	"strings"
	"testing"
)

func TestWalkSeesDuplicateKeysAndAllBeforeAMistake(t *testing.T) {
	var got []string
	walk([]byte(`{"a": [1, "x"], "a": "y", "b": oops, "c": "z"}`), func(found jsonString) {
		path := strings.Join(found.path, ".")
		if found.isKey {
			got = append(got, "key "+path)
		} else {
			got = append(got, path+"="+found.text)
		}
	})
	if want := []string{"key a", "a.1=x", "key a", "a=y", "key b"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
