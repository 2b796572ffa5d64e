// Package proxy is a build's only way out: it serves packages from the host's
// registries and nothing else. It adds the host's tokens itself, so that the
// build never holds them.
package proxy

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

// Decision is one request of a build and what became of it.
type Decision struct {
	Request string `json:"request"`
	Allowed bool   `json:"allowed"`
	Status  int    `json:"status,omitempty"`
	Problem string `json:"problem,omitempty"`
}

// ErrDenied is a Registry's answer to a request that is not for a package.
var ErrDenied = errors.New("not a package of the configured registry")

// Registry answers the requests of one kind of package manager.
type Registry interface {
	Get(ctx context.Context, path string, header http.Header) (*http.Response, error)
}

// Proxy serves a Registry on a Unix socket.
type Proxy struct {
	Socket    string
	registry  Registry
	server    *http.Server
	lock      sync.Mutex
	decisions []Decision
}

// Start listens in dir.
func Start(dir string, registry Registry) (*Proxy, error) {
	// A socket's path may have about 100 bytes, so it is named through its open folder.
	folder, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: fmt.Sprintf("/proc/self/fd/%d/proxy", folder.Fd())})
	if err != nil {
		return nil, fmt.Errorf("start the package proxy: %w", err)
	}
	listener.SetUnlinkOnClose(false)
	p := &Proxy{Socket: filepath.Join(dir, "proxy"), registry: registry}
	p.server = &http.Server{Handler: p, ReadHeaderTimeout: time.Minute}
	go p.server.Serve(listener) //nolint:errcheck // it returns only when closed
	return p, nil
}

// Close ends every connection and returns the decisions made.
func (p *Proxy) Close() []Decision {
	_ = p.server.Close()
	_ = os.Remove(p.Socket)
	p.lock.Lock()
	defer p.lock.Unlock()
	return p.decisions
}

func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	decision := Decision{Request: r.Method + " " + r.RequestURI}
	response, err := p.fetch(r)
	switch {
	case errors.Is(err, ErrDenied):
		decision.Status, decision.Problem = http.StatusForbidden, err.Error()
	case err != nil:
		// Not a 5xx, on which package managers retry for minutes; the upstream client has retried already.
		decision.Allowed, decision.Status, decision.Problem = true, http.StatusFailedDependency, err.Error()
	default:
		decision.Allowed, decision.Status = true, response.StatusCode
	}
	p.lock.Lock()
	p.decisions = append(p.decisions, decision)
	p.lock.Unlock()
	if err != nil {
		http.Error(w, http.StatusText(decision.Status), decision.Status)
		return
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		// An error page may echo the request, token and all.
		http.Error(w, http.StatusText(response.StatusCode), response.StatusCode)
		return
	}
	for _, name := range []string{"Content-Type", "Content-Encoding", "Content-Length"} {
		if value := response.Header.Get(name); value != "" {
			w.Header().Set(name, value)
		}
	}
	if _, err := io.Copy(w, response.Body); err != nil {
		panic(http.ErrAbortHandler) // so that a cut download does not look whole
	}
}

func (p *Proxy) fetch(r *http.Request) (*http.Response, error) {
	if r.Method != http.MethodGet || r.URL.IsAbs() || strings.Contains(r.URL.Path+"/", "/../") {
		return nil, ErrDenied
	}
	return p.registry.Get(r.Context(), r.URL.Path, r.Header)
}

// reply is a response made here rather than fetched.
func reply(status int, contentType, body string) *http.Response {
	return &http.Response{StatusCode: status, Header: http.Header{"Content-Type": {contentType}}, Body: io.NopCloser(strings.NewReader(body))}
}

func join(base *url.URL, path string) string {
	return strings.TrimSuffix(base.String(), "/") + "/" + strings.TrimPrefix(path, "/")
}
