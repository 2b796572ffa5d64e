package jsonrpc

import (
	"strings"
	"testing"
)

func TestParseAcceptsEachKindOfMessage(t *testing.T) {
	for _, c := range []struct{ raw, id, method, kind string }{
		{`{"jsonrpc":"2.0","id":1,"method":"ping"}`, "1", "ping", "request"},
		{`{"id":"\u0061","method":"ping"}`, `"a"`, "ping", "request"},
		{`{"method":"notifications/progress","params":{}}`, "", "notifications/progress", "notification"},
		{`{"id":1,"result":null}`, "1", "", "reply"},
		{`{"id":1,"result":{},"error":null}`, "1", "", "reply"},
		{`{"id":1,"error":{"code":1}}`, "1", "", "reply"},
		{`{"id":1,"result":"half a pair: \ud83d"}`, "1", "", "reply"},
	} {
		m, err := Parse([]byte(c.raw))
		if err != nil || m.ID != c.id || m.Method != c.method || string(m.Raw) != c.raw {
			t.Errorf("%s: id %q, method %q, error %v", c.raw, m.ID, m.Method, err)
		}
		isRightKind := m.IsRequest() == (c.kind == "request") &&
			m.IsNotification() == (c.kind == "notification") &&
			m.IsReply() == (c.kind == "reply")
		if !isRightKind {
			t.Errorf("%s is not taken for a %s alone", c.raw, c.kind)
		}
	}
}

func TestParseRefusesWhatCouldBeReadInTwoWays(t *testing.T) {
	const noKind = "it is not a request, a notification or a reply"
	for raw, want := range map[string]string{
		`null`:    "it is not a valid JSON object",
		`{"id":1`: "it is not a valid JSON object",
		`{"id":1,"method":"a","params":{"n":1,"\u006e":2}}`: "a key occurs twice in it",
		`{"id":1,"method":"a","Method":"b"}`:                "it has a key that JSON-RPC does not",
		`{"params":` + strings.Repeat("[", 200):             "it nests more than 200 deep",

		`{"id":1}`:                          noKind,
		`{"result":{}}`:                     noKind,
		`{"id":1,"error":null}`:             noKind,
		`{"id":1,"result":{},"error":{}}`:   noKind,
		`{"id":1,"method":"a","result":{}}`: noKind,
		`{"id":1,"method":7}`:               noKind,
		`{"id":null,"method":"a"}`:          noKind,
		`{"id":{},"method":"a"}`:            noKind,
	} {
		if _, err := Parse([]byte(raw)); err == nil || err.Error() != want {
			t.Errorf("%.60s: got %v, want %s", raw, err, want)
		}
	}
}

func TestWithLeavesTheOriginalAlone(t *testing.T) {
	original, _ := Parse([]byte(`{"method": "ping", "id": 1}`))
	changed := original.With("id", []byte(`"b"`))
	if string(changed.Raw) != `{"id":"b","method":"ping"}` || changed.ID != `"b"` {
		t.Errorf("it became %s, with the id %s", changed.Raw, changed.ID)
	}
	if string(original.Fields["id"]) != "1" {
		t.Errorf("the original's id became %s", original.Fields["id"])
	}
}

func TestLineHasOnlyOneLineBreak(t *testing.T) {
	m := Message{Raw: []byte("{\r\n\"result\":\"a\\nb\"}")}
	if got := string(m.Line()); got != `{  "result":"a\nb"}`+"\n" {
		t.Errorf("got %q", got)
	}
}

func TestTheGatewaysOwnReplies(t *testing.T) {
	if got := string(Result("7", struct{}{}).Raw); got != `{"jsonrpc":"2.0","id":7,"result":{}}` {
		t.Errorf("the result is %s", got)
	}
	got := string(Errorf("", InvalidRequest, "no %s", "way").Raw)
	if got != `{"jsonrpc":"2.0","id":null,"error":{"code":-32600,"message":"vet: no way"}}` {
		t.Errorf("the error is %s", got)
	}
}

func TestLookAlike(t *testing.T) {
	for key, want := range map[string]string{"name": "", "names": "", "Name": "Name", "argumentſ": "argumentſ"} {
		if got := (Object{key: nil}).LookAlike("name", "arguments"); got != want {
			t.Errorf("%s: got %q", key, got)
		}
	}
}

func TestSplitBatch(t *testing.T) {
	batch, isBatch := SplitBatch([]byte(`[{"id":1,"id":2}, {}]`))
	if !isBatch || len(batch) != 2 || string(batch[0]) != `{"id":1,"id":2}` {
		t.Errorf("got %s, %t", batch, isBatch)
	}
	if _, isBatch := SplitBatch([]byte(`[info] listening`)); isBatch {
		t.Error("a log line is taken for a batch")
	}
}

func TestRewriteStrings(t *testing.T) {
	redact := func(text string) string { return strings.ReplaceAll(text, "secret", `"x"`) }
	for raw, want := range map[string]string{
		`{"n": 1.0, "text": "\u00e9\/"}`:      `{"n": 1.0, "text": "\u00e9\/"}`,
		`{"secret": [ "a\\", "\u0073ecret"]}`: `{"\"x\"": [ "a\\", "\"x\""]}`,
		`["", "\"secret", "\u00e9"]`:          `["", "\"\"x\"", "\u00e9"]`,
	} {
		got, changed := RewriteStrings([]byte(raw), redact)
		if string(got) != want || changed != (raw != want) {
			t.Errorf("%s became %s (changed: %t)", raw, got, changed)
		}
	}
}

func TestKeysThatAreRewrittenAlikeStayApart(t *testing.T) {
	redact := func(text string) string { return strings.TrimRight(text, "12") }
	got, _ := RewriteStrings([]byte(`{"key1" :"key1","key2":2,"key":3}`), redact)
	if object, err := parseObject(got); err != nil || len(object) != 3 || !strings.Contains(string(got), ` :"key",`) {
		t.Errorf("got %s, %v", got, err)
	}
}
