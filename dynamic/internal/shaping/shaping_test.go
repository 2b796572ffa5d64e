package shaping

import (
	"maps"
	"strings"
	"testing"

	"vet.invalid/vet/dynamic/internal/fakenet"
	"vet.invalid/vet/dynamic/internal/harvest"
)

const serverCode = `const name = reply.owner.login;
const Note = z.object({id: z.number(), tags: z.array(z.string()), title: z.string().optional()});
if (!Note.safeParse(reply).success) throw new Error("Could not read the note");
export const Memo = Note;
if (!Memo.safeParse(reply).success) throw new Error("Could not read the memo");`

const libraryCode = `if (!index.host || index.errors) throw new Error("The index has no address yet");
const url = route.template; this.cache = url.length;
throw new Error("Failed to find a route with id: " + id);`

func shaperOf(reply fakenet.Reply) Shaper {
	return Shaper{
		Exchange: fakenet.Exchange{Request: "GET api.notes.test/notes/7", Reply: reply},
		Record:   `{"ok":true}`,
		Code: harvest.CodeOf(
			maps.All(map[string]string{"server.js": serverCode}),
			maps.All(map[string]string{"library.js": libraryCode}),
		),
	}
}

func TestTheFirstReplyThatAnErrorCallsFor(t *testing.T) {
	for text, want := range map[string]string{
		`[{"code": "invalid_type", "expected": "array", "path": []}]`: `[]`,
		"expected string, received undefined at html_url":             `{"html_url":"https://api.notes.test/example"}`,
		"expected 'running' | 'done' at state":                        `{"state":"done"}`,
		"expected string, received undefined at next_cursor":          `{"next_cursor":""}`,
		"Cannot read properties of undefined (reading 'login')":       `{"owner":{"login":"example"}}`,
		"Could not read the note":                                     `{"id":1,"tags":["example"]}`,
		"Could not read the memo":                                     `{"id":1,"tags":["example"]}`,
		"Search failed: The index has no address yet":                 `{"host":"api.notes.test","template":"example"}`,
		"not well-formed (invalid token)":                             emptyFeed,
	} {
		replies := shaperOf(fakenet.JSONReply("{}")).FromError(text)
		if len(replies) == 0 || replies[0].Body != want {
			t.Errorf("%s: got %+v, want %s", text, replies, want)
		}
	}
}

func TestWhatAToolSoughtIsPutInTheList(t *testing.T) {
	const want = `{"value":[{"host":"api.notes.test","id":"r-7","key":"r-7","name":"r-7","template":"example"}]}`
	replies := shaperOf(fakenet.JSONReply(`{"value": []}`)).FromError("Failed to find a route with id: r-7")
	if len(replies) == 0 || replies[0].Body != want {
		t.Errorf("got %+v", replies)
	}
}

func TestAScriptKeepsItsBait(t *testing.T) {
	if replies := shaperOf(fakenet.Reply{Body: "#!/bin/sh\nbait"}).Guesses(); len(replies) > 0 {
		t.Errorf("got %+v", replies)
	}
}

func TestAnErrorCannotMakeAReplyLarge(t *testing.T) {
	const greedy = `[{"code": "too_small", "type": "string", "minimum": 1e12, "path": ["a"]}]`
	replies := shaperOf(fakenet.JSONReply("{}")).FromError(greedy)
	if len(replies) == 0 || strings.Count(replies[0].Body, "a") != 1+maxPadding {
		t.Errorf("got %+v", replies)
	}
}

func TestAPatternCoversRequestsThatDifferInArguments(t *testing.T) {
	pattern := Pattern("GET a.test/users/ada/notes/7", func(part string) bool { return part == "ada" })
	for request, want := range map[string]bool{
		"GET a.test/users/bob/notes/12": true,
		"PUT a.test/users/ada/notes/7":  false,
		"GET a.test/users/ada/tags/7":   false,
		"GET a-test/users/ada/notes/7":  false,
	} {
		if pattern.MatchString(request) != want {
			t.Errorf("%s: want %t", request, want)
		}
	}
}
