package backend

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"vet.invalid/vet/gateway/internal/egress"
	"vet.invalid/vet/gateway/internal/session"
	"vet.invalid/vet/gateway/internal/violation"
	"vet.invalid/vet/gateway/internal/walls"
	"vet.invalid/vet/internal/sandbox"
)

func maskSecret(text string) string { return strings.ReplaceAll(text, "secret", "[masked]") }

type fakeLog struct{ lines []string }

func (l *fakeLog) Say(text string) { l.lines = append(l.lines, "say "+text) }
func (l *fakeLog) Alert(string)    {}

func (l *fakeLog) Record(kind string, detail map[string]any) {
	l.lines = append(l.lines, fmt.Sprint(kind, " ", detail))
}

func newMonitor(log *fakeLog) Monitor {
	return Monitor{
		Entry: "notes@aa",
		Log:   log,
		Notes: &violation.Notes{},
		Walls: &walls.Explainer{},
		Mask:  maskSecret,
		Report: func(v violation.Violation) bool {
			log.lines = append(log.lines, fmt.Sprintf("%s, the server's: %t", v.Kind, v.Blame == violation.Server))
			return true
		},
	}
}

func TestHowWhatWasBlockedIsTold(t *testing.T) {
	refuse := func(destination, right string) func(Monitor) {
		refusal := &egress.Refusal{Reason: "no", Right: right}
		return func(m Monitor) { m.egressDecided(egress.Decision{Destination: destination, Refusal: refusal}) }
	}
	hint := func(right string) string { return " " + violation.GrantHint("notes@aa", right) }
	longName := strings.Repeat("a", 40) + ".drop.test"
	for _, c := range []struct {
		block      func(Monitor)
		kind, want string
	}{
		{refuse("a.test:22", "network=a.test:22"), "network", "blocked a.test:22: no." + hint("network=a.test:22")},
		{refuse("a.test:443", ""), "network", "blocked a.test:443: no."},
		{refuse(longName, "network="+longName), "network", "blocked a name under drop.test: no."},
		{func(m Monitor) { m.blocked("program", "curl") }, "program", "blocked the program curl." + hint("exec=curl")},
		{func(m Monitor) { m.blocked("system call", "ptrace") }, "system call", "blocked the system call ptrace."},
	} {
		log := &fakeLog{}
		monitor := newMonitor(log)
		c.block(monitor)
		if notes := monitor.Notes.Take(); !slices.Equal(notes, []string{"[vet " + c.want + "]"}) {
			t.Errorf("the model is told %q, want %q", notes, c.want)
		}
		if !slices.Equal(log.lines, []string{c.kind + ", the server's: true"}) {
			t.Errorf("%s: the log holds %q", c.want, log.lines)
		}
	}
}

func TestAHostThatIsDownIsNoViolation(t *testing.T) {
	log := &fakeLog{}
	newMonitor(log).egressDecided(egress.Decision{Destination: "a.test:443", Problem: "bad secret"})
	want := []string{
		"say could not reach a.test:443: bad [masked]",
		"egress map[allowed:true destination:a.test:443 problem:bad [masked]]",
	}
	if !slices.Equal(log.lines, want) {
		t.Errorf("the log holds %q", log.lines)
	}
}

// fakeSandbox notes the grace with which it was closed.
type fakeSandbox struct{ grace time.Duration }

func (*fakeSandbox) Ended() <-chan struct{} { return nil }

func (f *fakeSandbox) Close(grace time.Duration) (sandbox.Ending, string) {
	f.grace = grace
	return sandbox.Ending{Reason: sandbox.Exited, Status: 3}, "bad secret\n"
}

func newSandboxConn(life context.Context, running *fakeSandbox, stdout io.Reader) *sandboxConn {
	return &sandboxConn{
		wire:    &stdioWire{stdout: stdout},
		name:    "notes",
		life:    life,
		running: running,
		proxy:   egress.New(nil, egress.Config{}),
		mask:    maskSecret,
	}
}

func TestAServerThatEndsByItselfIsQuoted(t *testing.T) {
	var lines []string
	conn := newSandboxConn(t.Context(), &fakeSandbox{}, strings.NewReader("last words\n"))
	err := conn.Serve(func(line []byte) { lines = append(lines, string(line)) })
	if err == nil || err.Error() != "notes exited with status 3\n  | bad [masked]" {
		t.Errorf("it ended with %v", err)
	}
	if !slices.Equal(lines, []string{"last words"}) {
		t.Errorf("it delivered %q", lines)
	}
}

func TestOnlyAnOrderlyEndGivesTimeToSave(t *testing.T) {
	for _, c := range []struct {
		reason error
		grace  time.Duration
	}{
		{session.ErrClientLeft, time.Second},
		{context.Canceled, time.Second},
		{errors.New("it is in quarantine"), 0},
	} {
		life, end := context.WithCancelCause(t.Context())
		end(c.reason)
		running := &fakeSandbox{grace: -1}
		err := newSandboxConn(life, running, strings.NewReader("")).Serve(func([]byte) {})
		if err != nil || running.grace != c.grace {
			t.Errorf("%v: the grace was %s, and the error %v", c.reason, running.grace, err)
		}
	}
}

func TestWhichRedirectsAreFollowed(t *testing.T) {
	first := httptest.NewRequest(http.MethodPost, "https://wiki.test/mcp", nil)
	for _, c := range []struct {
		to      string
		number  int
		allowed bool
	}{
		{"https://wiki.test/mcp/", 3, true},
		{"https://wiki.test/mcp/", 4, false},
		{"http://wiki.test/mcp", 1, false},
		{"https://wiki.test:8443/mcp", 1, false},
		{"https://other.wiki.test/mcp", 1, false},
	} {
		next := httptest.NewRequest(http.MethodPost, c.to, nil)
		if err := checkRedirect(next, slices.Repeat([]*http.Request{first}, c.number)); (err == nil) != c.allowed {
			t.Errorf("redirect %d, to %s: %v", c.number, c.to, err)
		}
	}
}
