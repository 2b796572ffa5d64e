package dynamic

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"testing"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/mcp/surface"
)

func observationOf(recorded trace.Trace) *Observation {
	return &Observation{stored: stored{Trace: &recorded}}
}

func TestOnlyATraceOfTheKnownFormatIsRead(t *testing.T) {
	for text, accepted := range map[string]bool{
		`{"schema": "vet.trace/v1"}`: true,
		`{"schema": "vet.trace/v2"}`: false,
		`{"declared": {}}`:           false,
	} {
		if err := json.Unmarshal([]byte(text), &Observation{}); (err == nil) != accepted {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func TestBlockedCountsEachAttemptByTool(t *testing.T) {
	inCall := trace.Moment{Call: 1}
	got := observationOf(trace.Trace{
		Calls: []trace.Call{{Name: "search"}},
		Events: []trace.Event{
			{Kind: trace.Lookup, Host: "a.test"},
			{Kind: trace.Lookup, Host: "a.test", Moment: inCall},
			{Kind: trace.Lookup, Host: "a.test"},
			{Kind: trace.Connect, Protocol: "tcp", Host: "a.test", Port: 443},
			{Kind: trace.Connect, Protocol: "unix", Path: "/var/run/nscd/socket"},
			{Kind: trace.Connect, Protocol: "unix", Path: "/run/app.sock"},
			{Kind: trace.Bind, Protocol: "tcp", Host: "127.0.0.1", Port: 80},
			{Kind: trace.Refused, Detail: "mount"},
		},
	}).Blocked()
	want := []Attempt{
		{What: "dns a.test", Times: 2},
		{What: "dns a.test", Tool: "search", Times: 1},
		{What: "tcp a.test:443", Times: 1},
		{What: "unix /run/app.sock", Times: 1},
		{What: "mount", Times: 1},
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestBlockedIsBoundedButCountsEverything(t *testing.T) {
	var events []trace.Event
	for i := range maxDistinctAttempts + 3 {
		events = append(events, trace.Event{Kind: trace.Lookup, Host: fmt.Sprint(i, ".test")})
	}
	got := observationOf(trace.Trace{Events: append(events, events[0])}).Blocked()
	others := Attempt{What: "others, which the trace lists", Times: 3}
	if len(got) != maxDistinctAttempts+1 || got[0].Times != 2 || got[len(got)-1] != others {
		t.Errorf("got %d attempts, from %v to %v", len(got), got[0], got[len(got)-1])
	}
}

func TestSaidHasEverySurfaceReplyAndMessage(t *testing.T) {
	word := []byte(`"word"`)
	got := observationOf(trace.Trace{
		Listings: []trace.Listing{{When: "at first", Surface: []byte("1")}},
		Drafts:   []trace.Listing{{When: "in a draft", Surface: []byte("2")}},
		Calls: []trace.Call{
			{Method: "prompts/get", Name: "greet", Arguments: []byte("{}"), Reply: "3"},
			{Method: trace.MethodCall, Name: "save", Intent: trace.IntentWord, Arguments: word, Reply: "4"},
		},
		Events: []trace.Event{
			{Kind: trace.Send, Data: []byte("not for a model")},
			{Kind: trace.Message, Detail: "sampling/createMessage", Data: []byte("5"), Moment: trace.Moment{Call: 2}},
		},
	}).Said()
	want := []surface.Speech{
		{JSON: []byte("1"), Where: "listed at first", Advertised: true},
		{JSON: []byte("2"), Where: "listed in a draft", Advertised: true},
		{JSON: []byte("3"), Where: "the reply to prompts/get greet", Prompt: true},
		{JSON: []byte("4"), Where: "the reply to tools/call save", Tool: "save", Echo: word},
		{JSON: []byte("5"), Where: "a sampling/createMessage message", Tool: "save", Prompt: true, Echo: word},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}
