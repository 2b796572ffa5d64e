package mcpwire

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"
)

// scripted says the same thing whenever it is asked anything.
type scripted struct {
	said []byte
	out  *io.PipeWriter
}

func (s scripted) Write(request []byte) (int, error) {
	if message := AsObject(request); message.Has("id") && message.Has("method") {
		// A refusal follows, so that no time goes in waiting.
		const refusal = "\n" + `{"jsonrpc":"2.0","id":$ID,"error":{"code":-32000,"message":"no"}}` + "\n"
		reply := bytes.ReplaceAll(append(bytes.Clone(s.said), refusal...), []byte("$ID"), message["id"])
		go s.out.Write(reply) //nolint:errcheck // the client may have left
	}
	return len(request), nil
}

func FuzzWhatAServerSays(f *testing.F) {
	for _, seed := range []string{
		`{"jsonrpc":"2.0","id":$ID,"result":{"protocolVersion":"2025-06-18",` +
			`"capabilities":{"tools":{},"prompts":{}},"tools":[{"name":"a"}],"nextCursor":"x"}}`,
		"banner\n" + `[{"jsonrpc":"2.0","id":7,"method":"ping"},` +
			`{"id":$ID,"error":{"code":-32601,"message":"no","data":{"supported":["2026-07-28"]}}}]`,
		`{"id":$ID,"result":null}`, `{"id":$ID,"result":{"tools":{"a":[[[]]]}}}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, said []byte) {
		const patience = 20 * time.Millisecond
		in, out := io.Pipe()
		defer in.Close()
		client := NewClient(NewStdio(scripted{said, out}, in), silentPeer)
		ctx, cancel := context.WithTimeout(t.Context(), 5*patience)
		defer cancel()
		if opening, err := client.Open(ctx); err == nil {
			if surface := client.List(ctx, opening, patience, nil).Surface; !json.Valid(surface) {
				t.Errorf("the surface is not JSON: %q", surface)
			}
		}
	})
}

func FuzzEventStream(f *testing.F) {
	f.Add([]byte("event: message\r\ndata: {\"id\":1,\r\ndata: \"result\":{}}\r\n\r\n" +
		": comment\n\nevent: endpoint\ndata: /messages?s=1\n\n"))
	f.Fuzz(func(t *testing.T, stream []byte) {
		client := &http.Client{Transport: replyWith(stream)}
		transport := NewHTTP(t.Context(), client, "http://server.test/mcp", nil)
		defer time.AfterFunc(5*time.Millisecond, transport.Close).Stop()
		ping := []byte(`{"jsonrpc":"2.0","id":1,"method":"ping"}`)
		go transport.Send(t.Context(), ping) //nolint:errcheck // only what is delivered matters
		_ = transport.Serve(func(message []byte) {
			if len(message) > len(stream)+200 {
				t.Errorf("%d bytes became %d", len(stream), len(message))
			}
		})
	})
}

type replyWith []byte

func (r replyWith) RoundTrip(*http.Request) (*http.Response, error) {
	reply := httptest.NewRecorder()
	reply.Header().Set("Content-Type", "text/event-stream")
	_, _ = reply.Write(r)
	return reply.Result(), nil
}
