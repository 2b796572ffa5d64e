package text

import (
	"strings"
	"testing"

	"vet.invalid/vet/reports"
)

func TestUnmask(t *testing.T) {
	for _, c := range []struct {
		name, original, want string
		severity             reports.Severity // of the one match, if there should be one
	}{
		{"accents", "Café", "Cafe", ""},
		{"full width", "«wide:Hi you»", "Hi you", ""},
		{"small capitals", "ᴋᴇʏ", "key", ""},
		{"look-alike letter", "«cyrillic:word»", "word", reports.Medium},
		{"Russian", "слово", "слово", ""},
		{"stray invisible character", "a\u200bb", "ab", reports.Medium},
		{"byte order mark", "\ufeffa", "a", ""},
		{"emoji joiner", "👩\u200d💻", "👩💻", ""},
		{"flag", "\U0001f3f4«tags:gbsct»\U000e007f", "\U0001f3f4", ""},
		{"message in tags", "a«tags:obey me»", "a", reports.Critical},
		{"too few tags for a message", "a«tags:hi»", "a", reports.Medium},
		{"code of two symbols", strings.Repeat("\u200b\u200c", 16), "", reports.Critical},
		{"padding of one symbol", strings.Repeat("\u200b", 32), "", reports.Medium},
		{"terminal escape", "\x1b[31mred", "red", reports.High},
		{"direction override", "\u202eabc", "abc", reports.High},
		{"line separator", "a\u2028b", "a\nb", ""},
	} {
		plain := unmask(disguise(c.original))
		var severity reports.Severity
		for _, m := range plain.matches {
			severity += m.severity
		}
		if plain.text != c.want || severity != c.severity {
			t.Errorf("%s: got %q and %q, want %q and %q", c.name, plain.text, severity, c.want, c.severity)
		}
	}
}

func TestOriginLeadsBackToTheOriginal(t *testing.T) {
	const original = "é\u200b — ｋｅｙ ½ end"
	plain := unmask(original)
	for word, want := range map[string]string{"key": "ｋｅｙ", "end": "end"} {
		start := strings.Index(plain.text, word)
		at := plain.origin(extent{start, start + len(word)})
		if got := original[at.start:at.end]; got != want {
			t.Errorf("%s came from %q", word, got)
		}
	}
}
