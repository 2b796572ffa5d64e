package testenv

import (
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"

	"vet.invalid/vet/internal/network/authority"
)

// Internet is a company's proxy, behind which one HTTPS server on loopback answers for every name.
// So a server under test reaches nothing real, whatever rights it has.
type Internet struct {
	Config string // the machine's configuration file, which names the proxy and its authority
	Pages  *http.ServeMux

	lock     sync.Mutex
	requests []string
}

// NewInternet returns one that has no pages yet.
func NewInternet(t testing.TB) *Internet {
	t.Helper()
	m := &Internet{Config: t.TempDir() + "/config.yaml", Pages: http.NewServeMux()}
	company, err := authority.New("Example")
	must(t, err)
	sites := httptest.NewUnstartedServer(m)
	sites.TLS = &tls.Config{
		GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
			return company.Certify(hello.ServerName)
		},
	}
	sites.Config.ErrorLog = log.New(m, "", 0)
	sites.StartTLS()
	t.Cleanup(sites.Close)
	proxy := httptest.NewServer(tunnelTo(sites.Listener.Addr()))
	t.Cleanup(proxy.Close)
	must(t, os.WriteFile(m.Config+".pem", []byte(company.PEM), 0o644))
	must(t, os.WriteFile(m.Config, fmt.Appendf(nil, "proxy: %s\nca_file: %s.pem\n", proxy.URL, m.Config), 0o644))
	return m
}

func (m *Internet) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	fmt.Fprintf(m, "%s %s%s\n", r.Method, r.Host, r.URL)
	m.Pages.ServeHTTP(w, r)
}

// Write adds a line to the log.
func (m *Internet) Write(line []byte) (int, error) {
	m.lock.Lock()
	defer m.lock.Unlock()
	m.requests = append(m.requests, "the mock internet: "+string(line))
	return len(line), nil
}

// Log returns what has been asked for, to explain a failure.
func (m *Internet) Log() string {
	m.lock.Lock()
	defer m.lock.Unlock()
	return strings.Join(m.requests, "")
}

// tunnelTo returns a proxy that joins every CONNECT to one address, whatever host was asked for.
func tunnelTo(upstream net.Addr) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		conn, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\n\r\n")
		Join(conn, upstream)
	}
}

// Join copies both ways between a connection and an address, until either side ends.
func Join(conn net.Conn, upstream net.Addr) {
	defer conn.Close()
	other, err := net.Dial(upstream.Network(), upstream.String())
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(other, conn)
		_ = other.Close()
	}()
	_, _ = io.Copy(conn, other)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
