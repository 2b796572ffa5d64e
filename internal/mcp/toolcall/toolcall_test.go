package toolcall

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"vet.invalid/vet/internal/mcp/mcpwire"
)

// answering returns a server that gives every tool call one answer, or none if that is empty.
func answering(answer string) Serve {
	return func(_ context.Context, in io.Reader, out io.Writer) error {
		for lines := bufio.NewScanner(in); lines.Scan(); {
			request := mcpwire.AsObject(lines.Bytes())
			body := `"result":{}`
			if request.Text("method") == "tools/call" {
				body = answer
			}
			if request.Has("id") && body != "" {
				fmt.Fprintf(out, `{"jsonrpc":"2.0","id":%s,%s}`+"\n", request["id"], body)
			}
		}
		return nil
	}
}

func TestWhatACallComesTo(t *testing.T) {
	for answer, want := range map[string]string{
		`"result":{"content":[{"type":"text","text":"a\r\nb"}]}`: "good: a|b",
		`"result":{"content":[{"type":"image","mimeType":"image/png"}]}`: "good: (image image/png; " +
			"--format json shows it)",
		`"result":{"structuredContent":{"a":1}}`:                            `good: {"a":1}`,
		`"result":{"isError":true,"content":[{"type":"text","text":"no"}]}`: "error: no",
		`"error":{"code":-32603,"message":"boom"}`:                          "error: boom",
		`"error":{"code":-32602,"message":"vet: not approved"}`:             "error: vet: not approved",
		`"error":{"code":-32603,"message":"vet: it exited"}`:                "no call: it exited",
	} {
		reply, err := Request{Tool: "a", Arguments: "{}", Timeout: time.Minute}.Make(t.Context(), answering(answer))
		got := "good: " + strings.Join(reply.Lines(), "|")
		if reply.IsError {
			got = strings.Replace(got, "good", "error", 1)
		}
		if err != nil {
			got = "no call: " + err.Error()
		}
		if got != want {
			t.Errorf("%s: got %s", answer, got)
		}
	}
}

func TestWhyNoCallWasMade(t *testing.T) {
	refusal := errors.New("it was revoked")
	refusing := func(context.Context, io.Reader, io.Writer) error { return refusal }
	_, err := Request{Arguments: "{}", Timeout: time.Minute}.Make(t.Context(), refusing)
	if !errors.Is(err, refusal) {
		t.Errorf("a server that does not start: %v", err)
	}
	_, err = Request{Arguments: "{}", Timeout: time.Millisecond}.Make(t.Context(), answering(""))
	if !strings.Contains(fmt.Sprint(err), "raise --timeout") {
		t.Errorf("a server that never answers: %v", err)
	}
	for _, arguments := range []string{"{path: a}", "[]", "null", "“a”"} {
		_, err := Request{Arguments: arguments}.Make(t.Context(), refusing)
		if !strings.Contains(fmt.Sprint(err), "not a JSON object") {
			t.Errorf("%s: %v", arguments, err)
		}
	}
}
