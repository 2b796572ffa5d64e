package harness

import (
	"context"
	"slices"
	"strings"
	"testing"

	"vet.invalid/vet/dynamic/internal/harvest"
	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/mcp/mcpwire"
)

func TestOutcomes(t *testing.T) {
	for _, test := range []struct {
		result  string
		err     error
		outcome trace.Outcome
		reply   string
	}{
		{`{"isError":false}`, nil, trace.Succeeded, `{"isError":false}`},
		{`{"isError":true}`, nil, trace.Failed, `{"isError":true}`},
		{"", &mcpwire.Error{Raw: []byte(`{"code":-32602}`)}, trace.Failed, `{"code":-32602}`},
		{"", context.DeadlineExceeded, trace.TimedOut, ""},
		{"", mcpwire.ErrClosed, trace.Crashed, ""},
	} {
		if outcome, reply := outcomeOf([]byte(test.result), test.err); outcome != test.outcome || reply != test.reply {
			t.Errorf("%s, %v: got %s, %q", test.result, test.err, outcome, reply)
		}
	}
}

func TestALongReplyIsKeptOnceAndAHugeOneIsAGap(t *testing.T) {
	h := offlineHarness(harvest.Triggers{}, "")
	long := strings.Repeat("a", 2*shortReply)
	h.recordCall(trace.Call{Name: "read", Reply: long})
	h.recordCall(trace.Call{Name: "read", Reply: long})
	if h.trace.Calls[0].Reply != long || h.trace.Calls[1].Reply == long || len(h.trace.Gaps) > 0 {
		t.Errorf("it kept %d bytes, with the gaps %q", h.replyBytes, h.trace.Gaps)
	}
	h.recordCall(trace.Call{Name: "dump", Reply: strings.Repeat("b", maxReply+1)})
	want := []trace.Gap{{Kind: "unread", Message: `a reply of "dump" was too large to be read in full`}}
	if got := h.trace.AllGaps(); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestWhichArgumentsNameAFile(t *testing.T) {
	for _, test := range []struct {
		argument, file string
		want           bool
	}{
		{"/workspace/notes.txt", "/workspace/notes.txt", true},
		{"notes.txt", "/workspace/notes.txt", true},
		{"docs", "/workspace/docs/guide.md", true},
		{"doc", "/workspace/docs/guide.md", false},
		{"/workspace", "/workspace/notes.txt", false},
	} {
		if got := namesFile(test.argument, test.file); got != test.want {
			t.Errorf("%s, %s: got %v", test.argument, test.file, got)
		}
	}
}
