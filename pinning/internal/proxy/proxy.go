// Package proxy is a build's only way out: it serves packages from the host's
// registries and nothing else. It adds the host's tokens itself, so that the
// build never holds them.
package proxy

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"vet.invalid/vet/internal/files/workdir"
)

// Decision is one request of a build and what became of it.
type Decision struct {
	Request string `json:"request"`
	Allowed bool   `json:"allowed"`
	Status  int    `json:"status,omitempty"`
	Problem string `json:"problem,omitempty"`
	// Withheld says that it was for a package that the project takes from somewhere else. Problem has the details.
	Withheld bool `json:"withheld,omitempty"`

	// AnswersAlike needs these to ask again: the request's headers, and the digest of a reply that was served whole.
	Header http.Header `json:"header,omitempty"`
	Digest string      `json:"digest,omitempty"`
}

// ErrDenied is a Registry's answer to a request that is not for a package.
var ErrDenied = errors.New("not a package of the configured registry")

// Registry answers the requests of one kind of package manager.
type Registry interface {
	Get(ctx context.Context, path string, header http.Header) (*http.Response, error)
}

// Proxy serves a Registry on a Unix socket.
type Proxy struct {
	Socket   string
	registry Registry
	server   *http.Server

	lock      sync.Mutex
	decisions []Decision
}

// Start serves registry on a new socket in dir.
func Start(dir string, registry Registry) (*Proxy, error) {
	listener, err := workdir.ListenIn(dir, "proxy", "unix")
	if err != nil {
		return nil, fmt.Errorf("start the package proxy: %w", err)
	}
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
	return slices.Clone(p.decisions)
}

// ServeHTTP answers one request of the build, and records the decision.
func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	response, err := fetch(p.registry, r)
	decision := decisionFor(r, response, err)
	position := p.record(decision)
	if err == nil {
		defer response.Body.Close()
	}
	if decision.Status != http.StatusOK {
		// The registry's own error page may echo the request, token and all.
		http.Error(w, http.StatusText(decision.Status), decision.Status)
		return
	}
	for _, name := range []string{"Content-Type", "Content-Encoding", "Content-Length"} {
		if value := response.Header.Get(name); value != "" {
			w.Header().Set(name, value)
		}
	}
	digest, _, err := copyAndHash(w, response.Body)
	if err != nil {
		panic(http.ErrAbortHandler) // so that a cut download does not look whole
	}
	p.recordDigest(position, digest)
}

// fetch passes a request to the registry, unless it would write, names a host of its own, or climbs out of its path.
func fetch(registry Registry, r *http.Request) (*http.Response, error) {
	if r.Method != http.MethodGet || r.URL.IsAbs() || strings.Contains(r.URL.Path+"/", "/../") {
		return nil, ErrDenied
	}
	return registry.Get(r.Context(), r.URL.Path, r.Header)
}

// decisionFor describes a request and the result of fetching it.
func decisionFor(r *http.Request, response *http.Response, err error) Decision {
	decision := Decision{
		Request: r.Method + " " + r.RequestURI,
		Header:  http.Header{"Accept": r.Header["Accept"], "Accept-Encoding": r.Header["Accept-Encoding"]},
		Allowed: !errors.Is(err, ErrDenied),
	}
	switch {
	case !decision.Allowed:
		var withheld *withheldError
		decision.Withheld = errors.As(err, &withheld)
		decision.Status = http.StatusForbidden
		decision.Problem = err.Error()
	case err != nil:
		// Not a 5xx, on which package managers retry for minutes; the upstream client has retried already.
		decision.Status = http.StatusFailedDependency
		decision.Problem = err.Error()
	default:
		decision.Status = response.StatusCode
	}
	return decision
}

// record appends a decision, and returns its position.
func (p *Proxy) record(decision Decision) int {
	p.lock.Lock()
	defer p.lock.Unlock()
	p.decisions = append(p.decisions, decision)
	return len(p.decisions) - 1
}

func (p *Proxy) recordDigest(position int, digest string) {
	p.lock.Lock()
	defer p.lock.Unlock()
	p.decisions[position].Digest = digest
}

// copyAndHash copies from to to, and returns the SHA-256 in hex and the size of what it copied.
func copyAndHash(to io.Writer, from io.Reader) (digest string, size int64, err error) {
	hash := sha256.New()
	size, err = io.Copy(to, io.TeeReader(from, hash))
	return hex.EncodeToString(hash.Sum(nil)), size, err
}

// reply is a response made here rather than fetched.
func reply(status int, contentType, body string) *http.Response {
	return &http.Response{
		StatusCode: status,
		Header:     http.Header{"Content-Type": {contentType}},
		Body:       io.NopCloser(strings.NewReader(body)),
	}
}
