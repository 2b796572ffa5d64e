package mcpwire

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
)

func TestHeaderForNamesTheMethodAndItsSubject(t *testing.T) {
	for _, c := range []struct{ params, method, name string }{
		{`{}`, "m", ""},
		{`{"name":"a","_meta":{}}`, "m", "a"},
		{`{"uri":"file:///a","_meta":{}}`, "m", "file:///a"},
		{`{"name":"a\nb","_meta":{}}`, "m", "=?base64?YQpi?="},
	} {
		header := headerFor([]byte(`{"method":"m","params":`+c.params+`}`), nil)
		if header.Get("Mcp-Method") != c.method || header.Get("Mcp-Name") != c.name {
			t.Errorf("%s: got %v", c.params, header)
		}
	}
}

func TestRefusalOf(t *testing.T) {
	for _, c := range []struct {
		status     int
		body, want string
	}{
		{404, "gone", "error -32601: HTTP Not Found"},
		{405, "", "error -32601: HTTP Method Not Allowed"},
		{401, `{"error":{"code":1}}`, "error 401: HTTP Unauthorized"},
		{400, `{"jsonrpc":"2.0","error":{"code":-1,"message":"no\n way"}}`, "error -1: no way"},
	} {
		err := refusalOf(&http.Response{StatusCode: c.status, Body: io.NopCloser(strings.NewReader(c.body))})
		if err.Error() != c.want {
			t.Errorf("%d %s: got %q", c.status, c.body, err)
		}
	}
}

func TestEndpointMustHaveTheOriginOfItsStream(t *testing.T) {
	stream := &url.URL{Scheme: "https", Host: "server.test", Path: "/sse"}
	for reference, want := range map[string]string{
		"/messages?s=1":              "https://server.test/messages?s=1",
		"https://server.test/m":      "https://server.test/m",
		"//other.test/m":             "",
		"http://server.test/m":       "",
		"https://server.test:8443/m": "",
	} {
		var transport HTTP
		err := transport.useEndpoint(stream, reference)
		if transport.endpoint != want || (err == nil) != (want != "") {
			t.Errorf("%s: the endpoint is %q, with error %v", reference, transport.endpoint, err)
		}
	}
}

func TestReadEventsJoinsDataLines(t *testing.T) {
	const stream = "event: endpoint\r\ndata: /m\r\n\r\n: comment\ndata:[1,\nid: 4\ndata:2]\n\ndata:unfinished\n"
	transport := &HTTP{life: t.Context(), incoming: make(chan []byte, 2)}
	endpoints := make(chan string, 1)
	err := readEvents(strings.NewReader(stream), func(e event) bool {
		transport.handleEvent(e, endpoints)
		return true
	})
	if !errors.Is(err, ErrClosed) {
		t.Errorf("it ended with %v", err)
	}
	if len(endpoints) != 1 || len(transport.incoming) != 1 {
		t.Fatalf("got %d endpoints and %d messages", len(endpoints), len(transport.incoming))
	}
	if got := <-endpoints; got != "/m" {
		t.Errorf("the endpoint is %q", got)
	}
	if got := <-transport.incoming; string(got) != "[1,\n2]\n" {
		t.Errorf("the message is %q", got)
	}
}

func TestLaterRequestsCarryTheSessionAndItsRevision(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.Header().Set("Mcp-Session-Id", "s1")
		if id := AsObject(body)["id"]; id != nil {
			seen := r.Header.Get("Mcp-Session-Id") + " " + r.Header.Get("MCP-Protocol-Version")
			fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"result":{"protocolVersion":"2025-06-18","seen":%q}}`, id, seen)
		}
	}))
	defer server.Close()
	newTransport := func() *HTTP { return NewHTTP(t.Context(), server.Client(), server.URL, nil) }
	client, _, err := OpenHTTP(t.Context(), newTransport, silentPeer)
	if err != nil {
		t.Fatal(err)
	}
	result, err := client.Request(t.Context(), "ping", nil)
	if err != nil || AsObject(result).Text("seen") != "s1 2025-06-18" {
		t.Errorf("got %s, %v", result, err)
	}
}
