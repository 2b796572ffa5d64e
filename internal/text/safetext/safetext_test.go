package safetext

import (
	"strings"
	"testing"
)

func TestTextIsMadeSafeToShow(t *testing.T) {
	for _, c := range []struct{ name, got, want string }{
		{"ordinary text", Line("Café 漢字 # [a]"), "Café 漢字 # [a]"},
		{"line ends", Line("a\tb\r\nc"), `a b<U+000D>\nc`},
		{"terminal escape", Line("\x1b[8m\x7f"), "<U+001B>[8m<U+007F>"},
		{"invisible characters", Line("a\u200b\u202e\u3164\U000e0041"), "a<U+200B><U+202E><U+3164><U+E0041>"},
		{"CI commands", Line("##[error] ##vso[task]"), "## [error] ## vso[task]"},
		{"links", Defanged("https://www.a.test"), "https(:)//www(.)a.test"},
		{"JSON", VisibleJSON("{\n\"é\u200b\U000e0041\"}"), "{\n" + `"é\u200b\udb40\udc41"}`},
		{"output", Quote("one\n::two \r\n\n\x1bthree\n", 2), "\n  | ::two\n  | <U+001B>three"},
		{"no output", Quote(" \n", 2), ""},
		{"plain arguments", ShellWords("npm:@a/b@1.0", "--x=1"), "npm:@a/b@1.0 --x=1"},
		{"special arguments", ShellWords("", "a b", "$x", "it's", "é"), `'' 'a b' '$x' 'it'\''s' 'é'`},
	} {
		if c.got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, c.got, c.want)
		}
	}
}

func TestShownMasksCredentials(t *testing.T) {
	const token = "ghp_" + "Zq81mXw0Lr5TnB7cVd3KsJ9hYp2GfA6eUo4i"
	if got := Masked("use " + token + "\n"); strings.Contains(got, token[10:30]) || !strings.HasSuffix(got, `\n`) {
		t.Errorf("got %q", got)
	}
}
