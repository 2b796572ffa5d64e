package content

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"testing"

	"vet.invalid/vet/gateway/internal/violation"
)

// newCleaner returns a cleaner that redacts e-mail addresses, and writes what it reports to log.
func newCleaner(log *strings.Builder) Cleaner {
	return Cleaner{
		Mask:   strings.NewReplacer("real\nvalue", "[masked]").Replace,
		Redact: []string{"emails"},
		Report: func(v violation.Violation) bool {
			fmt.Fprintf(log, "%s: %s (server's: %t)", v.Kind, v.What, v.Blame == violation.Server)
			return true
		},
		Record: func(kind string, detail map[string]any) { fmt.Fprintf(log, "%s: %s", kind, detail["what"]) },
	}
}

func TestClean(t *testing.T) {
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	const (
		letter   = "Please write to ann@company.test today."
		redacted = "Please write to [vet removed an e-mail address] today."
		hidden   = "\U000e0072\U000e0075\U000e006e\U000e0020\U000e0069\U000e0074"
	)
	prose := "Three issues are open, and none is urgent."
	picture := encode(strings.Repeat("\xff\xd8", 500) + letter)
	for _, c := range []struct{ name, text, want, log string }{
		{"prose", prose, prose, ""},
		{"a real credential", "It is real\nvalue.", "It is [masked].", ""},
		{"personal data", letter, redacted, "redacted: an e-mail address"},
		{"personal data in base64", encode(letter), encode(redacted), "redacted: an e-mail address"},
		{"prose in base64", encode(prose), encode(prose), ""},
		{"a picture", picture, picture, ""},
		{
			"hidden characters", "It is " + hidden + ".", "It is [vet removed hidden characters].",
			"content: removed hidden characters from what the server said (server's: false)",
		},
	} {
		var log strings.Builder
		if got := newCleaner(&log).Clean(c.text); got != c.want || log.String() != c.log {
			t.Errorf("%s: got %q, and the log %q", c.name, got, &log)
		}
	}
}

func TestCleanErrorMasksBeforeItCuts(t *testing.T) {
	err := errors.New("it refused real\nvalue\n  next: look")
	if got := newCleaner(&strings.Builder{}).CleanError(err); got != "it refused [masked]" {
		t.Errorf("got %q", got)
	}
}
