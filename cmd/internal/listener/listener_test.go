package listener

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// boundTo is a listener that only has an address.
type boundTo struct {
	net.Listener
	ip string
}

func (b boundTo) Addr() net.Addr { return &net.TCPAddr{IP: net.ParseIP(b.ip), Port: 80} }

func TestPlainHTTPNeedsLoopbackOrAProxy(t *testing.T) {
	for _, c := range []struct {
		ip           string
		security     TLS
		url, problem string
		exposed      bool
	}{
		{ip: "127.0.0.1", url: "http://127.0.0.1:80"},
		{ip: "::1", url: "http://[::1]:80"},
		{ip: "0.0.0.0", security: TLS{BehindProxy: true}, url: "http://0.0.0.0:80", exposed: true},
		{ip: "0.0.0.0", problem: "in the clear\n  next: use TLS"},
		{ip: "192.0.2.1", problem: "in the clear\n  next: use TLS"},
		{ip: "127.0.0.1", security: TLS{CertFile: "absent.pem"}, problem: "absent.pem"},
	} {
		socket, err := secure(boundTo{ip: c.ip}, c.security, "use TLS")
		if (err == nil) != (c.problem == "") || !strings.Contains(fmt.Sprint(err), c.problem) {
			t.Errorf("%+v: got the error %v", c, err)
		}
		if socket.URL != c.url || socket.Exposed != c.exposed {
			t.Errorf("%+v: got %q, exposed %t", c, socket.URL, socket.Exposed)
		}
	}
}

func TestASocketServesUntilItsContextEnds(t *testing.T) {
	socket, err := Open("127.0.0.1:0", TLS{}, "")
	if err != nil {
		t.Fatal(err)
	}
	if _, err := Open(socket.Addr().String(), TLS{}, ""); !strings.Contains(fmt.Sprint(err), "another address") {
		t.Errorf("an address that is taken: %v", err)
	}
	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan error, 1)
	go func() { stopped <- socket.Serve(ctx, http.NotFoundHandler(), io.Discard) }()
	response, err := http.Get(socket.URL)
	stop()
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if err := <-stopped; err != nil || response.StatusCode != http.StatusNotFound {
		t.Errorf("it answered %s, and ended with %v", response.Status, err)
	}
}

func TestReadTokens(t *testing.T) {
	const token = "0123456789abcdef"
	for text, c := range map[string]struct {
		want    map[string]string
		problem string
	}{
		"ada " + token: {want: map[string]string{token: "ada"}},
		"#bob " + token + "x\n\n  ada\t" + token + "\r\n": {want: map[string]string{token: "ada"}},
		"\nada " + token[1:]:                              {problem: "line 2 must be"},
		token:                                             {problem: "line 1 must be"},
		"ada " + token + " # hers":                        {problem: "line 1 must be"},
		"# no one\n":                                      {problem: "holds no token"},
	} {
		file := filepath.Join(t.TempDir(), "users.txt")
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		got, err := ReadTokens(file)
		if !maps.Equal(got, c.want) || !strings.Contains(fmt.Sprint(err), c.problem) {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
}
