package safetext

import (
	"strings"
	"testing"
)

func TestFormatting(t *testing.T) {
	for _, c := range []struct{ name, got, want string }{
		{"text that fits", Clip("abc", 3), "abc"},
		{"text that is too long", Clip("abcd", 3), "abc…"},
		{"limit inside a character", Clip("a漢字", 3), "a…"},
		{"wrapped text", strings.Join(Wrap(" one\ntwo  three ", 8), "|"), "one two|three"},
		{"short list", List([]string{"a", "b"}, 2), "a, b"},
		{"long list", List([]string{"a", "b", "c"}, 1), "a and 2 more"},
		{"one", Count(1, "tool"), "1 tool"},
		{"none", Count(0, "tool"), "0 tools"},
	} {
		if c.got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, c.got, c.want)
		}
	}
	if lines := Wrap(" \n", 8); lines != nil {
		t.Errorf("blank text has the lines %q", lines)
	}
}
