package progress

import (
	"strings"
	"testing"
	"time"
)

// step is a call of Show, some seconds after the start.
type step struct {
	second int
	text   string
}

func shown(isTerminal bool, steps ...step) string {
	var out strings.Builder
	d := &Display{out: &out, isTerminal: isTerminal, began: time.Unix(0, 0), stopped: make(chan struct{})}
	for _, s := range steps {
		d.showAt(s.text, time.Unix(int64(s.second), 0))
	}
	d.Stop()
	d.Show("")
	return out.String()
}

func TestALogGetsALineForEachKindOfStepAndAReminder(t *testing.T) {
	got := shown(false,
		step{0, ""},
		step{1, "pinning"},
		step{2, "calling (1 of 9)"},
		step{3, "calling (2 of 9)"},
		step{17, ""},
		step{18, ""})
	want := "  1.0s  pinning\n" +
		"  2.0s  calling (1 of 9)\n" +
		" 18.0s  calling (2 of 9)\n"
	if got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestATerminalGetsOneLineThatIsClearedAtTheEnd(t *testing.T) {
	got := shown(true, step{1, "pinning"}, step{2, ""})
	if want := "\r\x1b[K   1s  pinning\r\x1b[K   2s  pinning\r\x1b[K"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAStepIsEscapedAndClipped(t *testing.T) {
	got := shown(false, step{0, "a\n" + strings.Repeat("x", 100)})
	if want := `  0.0s  a\n` + strings.Repeat("x", 65) + "…\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestALinkIsShownWholeAndStays(t *testing.T) {
	queued := "queued: https://vet.example.test/submissions/" + strings.Repeat("x", 60)
	for _, isTerminal := range []bool{true, false} {
		if got := shown(isTerminal, step{0, queued}, step{1, "pinning"}); !strings.Contains(got, queued+"\n") {
			t.Errorf("got %q", got)
		}
	}
}
