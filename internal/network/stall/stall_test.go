package stall

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

const patience = 100 * time.Millisecond

func serve(t *testing.T, handler http.HandlerFunc) *httptest.Server {
	t.Helper()
	server := httptest.NewServer(Guard(handler, patience))
	t.Cleanup(server.Close)
	return server
}

func TestABodyThatStallsIsCutOff(t *testing.T) {
	for name, handler := range map[string]http.HandlerFunc{
		"read":   func(_ http.ResponseWriter, r *http.Request) { _, _ = io.ReadAll(r.Body) },
		"unread": http.NotFound,
	} {
		conn, err := net.Dial("tcp", serve(t, handler).Listener.Addr().String())
		if err != nil {
			t.Fatal(err)
		}
		fmt.Fprint(conn, "POST / HTTP/1.1\r\nHost: vet.test\r\nContent-Length: 100\r\n\r\n{")
		_ = conn.SetDeadline(time.Now().Add(time.Minute))
		if _, err := io.ReadAll(conn); err != nil {
			t.Errorf("%s: the connection stayed open: %v", name, err)
		}
		_ = conn.Close()
	}
}

func TestASlowAnswerIsNotCutOff(t *testing.T) {
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(2 * patience)
		body, _ := io.ReadAll(r.Body)
		time.Sleep(2 * patience)
		fmt.Fprint(w, len(body), r.Context().Err())
	})
	response, err := http.Post(server.URL, "text/plain", strings.NewReader(strings.Repeat("x", 100_000)))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if got, _ := io.ReadAll(response.Body); string(got) != "100000 <nil>" {
		t.Errorf("got %s", got)
	}
}
