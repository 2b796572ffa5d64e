package manifest

import (
	"strings"
	"testing"
)

func TestWhichRequestsGetAReply(t *testing.T) {
	for _, test := range []struct {
		written, request string
		want             bool
	}{
		{"GET api.notes.test/notes/*", "GET api.notes.test/notes/7/tags", true},
		{"GET api.notes.test/notes/*", "PUT api.notes.test/notes/7", false},
		{"GET api.notes.test/notes", "GET api.notes.test/notes/7", false},
		{"GET api.notes.test/notes", "GET apixnotes.test/notes", false},
		{"get https://API.notes.test:8443/me", "GET api.notes.test/me", true},
		{"api.notes.test", "POST api.notes.test/anything", true},
		{"api.notes.test", "POST api.notes.test.other.test/", false},
		{"POST */search", "POST made-up.test/search", true},
		{"POST */search", "POST made-up.test/v2/search", false},
	} {
		if got := (Reply{Request: test.written}).Requests().MatchString(test.request); got != test.want {
			t.Errorf("%q on %q: got %v", test.written, test.request, got)
		}
	}
}

func TestABodyIsTextOrJSON(t *testing.T) {
	for written, want := range map[string]Body{
		`"id,name"`:                        "id,name",
		`[]`:                               "[]",
		`{7: yes, day: 2025-03-14, n: 2}`:  `{"7":"yes","day":"2025-03-14","n":2}`,
		`{"tags": [{"a": null}, true]}`:    `{"tags":[{"a":null},true]}`,
		`'{"kept":   "as it is written"}'`: `{"kept":   "as it is written"}`,
	} {
		m, err := Parse([]byte("replies: [{request: a.test, body: " + written + "}]"))
		if err != nil || m.Replies[0].Body != want {
			t.Errorf("%s: got %+v, %v", written, m, err)
		}
	}
}

func TestAFaultyReplyIsNamed(t *testing.T) {
	for written, want := range map[string]string{
		`{body: a}`:                      "entry 1: the request",
		`{request: "GET /notes"}`:        "a host and a path",
		`{request: "a.test/?q=1"}`:       "no query",
		`{request: a.test, status: 101}`: "not the status",
		`{request: a.test, bdoy: a}`:     "unknown key",

		`{request: a.test, content_type: "a/b\r\nC: d"}`:                     "not a content type",
		`{request: a.test, body: [&a b, *a]}`:                                "write out the alias",
		`{request: a.test, body: [.nan]}`:                                    "cannot be sent as JSON",
		`{request: a.test, body: ` + strings.Repeat("a", 1<<20) + `}`:        "at most 256 KiB",
		strings.Repeat("{request: a.test},", maxReplies) + "{request: a.io}": "at most 200 replies",
	} {
		if _, err := Parse([]byte("replies: [" + written + "]")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s: got %v, want %q", written, err, want)
		}
	}
}
