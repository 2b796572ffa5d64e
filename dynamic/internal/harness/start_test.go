package harness

import (
	"strings"
	"testing"

	"vet.invalid/vet/dynamic/internal/harvest"
	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/reports"
)

func TestTheKindOfGapForAServerThatNeverStarted(t *testing.T) {
	const longAgo = "ImportError: optional part\n1\n2\n3\n4\n5\n6\n7\n8"
	for stderr, want := range map[string]reports.GapKind{
		"ImportError: cannot import name 'Server'":       reports.GapDependencies,
		"ModuleNotFoundError: No module named 'mcp.x'":   reports.GapDependencies,
		"pydantic.errors.PydanticUserError: not defined": reports.GapDependencies,
		"KeyError: 'NOTES_KEY'":                          reports.GapNotStarted,
		"ignored an ImportError: optional part":          reports.GapNotStarted,
		longAgo:                                          reports.GapNotStarted,
		"":                                               reports.GapNotStarted,
	} {
		if gap := neverStartedGap(trace.Run{Stderr: stderr}, "try again"); gap.Kind != string(want) {
			t.Errorf("%q: got %s, want %s", stderr, gap.Kind, want)
		}
	}
}

func TestTheGapQuotesTheServerAndGivesAdvice(t *testing.T) {
	run := trace.Run{Failure: "it exited", Noise: []string{"Starting"}, Stderr: "no key"}
	want := "the server never started: it exited\n  | Starting\n  | no key\n  next: give it one"
	if got := neverStartedGap(run, "give it one").Message; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWhyAStartFailed(t *testing.T) {
	request := trace.Event{Detail: "GET https://api.notes.test/tags"}
	relayed := trace.Event{Detail: "POST https://mcp.notes.test/", Data: []byte(`{"jsonrpc": "2.0"}`)}
	typeError := trace.Run{Stderr: "TypeError: tags.map is not a function"}
	for name, test := range map[string]struct {
		failure            failedStart
		wantedList, relays bool
	}{
		"a type error after a request": {failure: failedStart{run: typeError, lastRequest: request}, wantedList: true},
		"a type error with no request": {failure: failedStart{run: typeError}},
		"silent after a request":       {failure: failedStart{run: typeError, lastRequest: request, silent: true}},
		"silent after relaying":        {failure: failedStart{lastRequest: relayed, silent: true}, relays: true},
		"dead after relaying":          {failure: failedStart{lastRequest: relayed}},
	} {
		if test.failure.wantedList() != test.wantedList || test.failure.relays() != test.relays {
			t.Errorf("%s: wanted a list %v, relays %v", name, test.failure.wantedList(), test.failure.relays())
		}
	}
}

func TestARelayIsGreetedOnceMoreWithoutAHandshake(t *testing.T) {
	h := offlineHarness(harvest.Triggers{}, "")
	failure := failedStart{silent: true, lastRequest: trace.Event{Data: []byte(`{"jsonrpc": "2.0"}`)}}
	if !h.adaptTo(failure) || !h.skipHandshake {
		t.Error("it was not tried without a handshake")
	}
	if h.adaptTo(failure) {
		t.Error("it was tried a third time")
	}
}

func TestStackTracesAreLeftOut(t *testing.T) {
	for output, want := range map[string]string{
		"Error: no key\n    at main (index.js:3:9)\nNode.js v22.1.0":     "Error: no key",
		"  File \"app.py\", line 3\n    main()\n    ^^^^\nKeyError: 'A'": "KeyError: 'A'",
		"failed at start": "failed at start",
	} {
		if got := strings.TrimSpace(withoutStack(output)); got != want {
			t.Errorf("%q: got %q, want %q", output, got, want)
		}
	}
}

func TestWhereABoundPortIsDialled(t *testing.T) {
	for host, want := range map[string]string{"0.0.0.0": "127.0.0.1:80", "::": "127.0.0.1:80", "::1": "[::1]:80"} {
		if got := boundAddress(trace.Event{Host: host, Port: 80}); got != want {
			t.Errorf("%s: got %s, want %s", host, got, want)
		}
	}
}
