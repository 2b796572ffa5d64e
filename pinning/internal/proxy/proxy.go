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
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"vet.invalid/vet/internal/files/workdir"
)

// Decision is one request of a build and what became of it.
type Decision struct {
	Request string `json:"request"`
	Allowed bool   `json:"allowed"`
	Status  int    `json:"status,omitempty"`
	Problem string `json:"problem,omitempty"`
	// These are for asking again: what was asked for, and the digest of a reply that was served whole.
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
	Socket    string
	registry  Registry
	server    *http.Server
	lock      sync.Mutex
	decisions []Decision
}

// Start listens in dir.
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

func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	decision := Decision{Request: r.Method + " " + r.RequestURI, Header: http.Header{"Accept": r.Header["Accept"], "Accept-Encoding": r.Header["Accept-Encoding"]}}
	response, err := fetch(p.registry, r)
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
	at := len(p.decisions)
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
	served := sha256.New()
	if _, err := io.Copy(w, io.TeeReader(response.Body, served)); err != nil {
		panic(http.ErrAbortHandler) // so that a cut download does not look whole
	}
	p.lock.Lock()
	defer p.lock.Unlock()
	p.decisions[at].Digest = hex.EncodeToString(served.Sum(nil))
}

// AnswersAlike asks a registry all that a build once asked, and reports whether every byte of every answer is the same.
func AnswersAlike(ctx context.Context, registry Registry, earlier []Decision) bool {
	const atOnce = 16
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for _, d := range earlier {
		group.Go(func() error {
			method, address, _ := strings.Cut(d.Request, " ")
			request, err := http.NewRequestWithContext(ctx, method, address, nil)
			if err != nil {
				return err
			}
			request.Header = d.Header
			response, err := fetch(registry, request)
			if err != nil {
				return err
			}
			defer response.Body.Close()
			served := sha256.New()
			if _, err = io.Copy(served, response.Body); response.StatusCode != d.Status || d.Status == http.StatusOK && hex.EncodeToString(served.Sum(nil)) != d.Digest {
				return errors.New("it has changed")
			}
			return err
		})
	}
	return group.Wait() == nil
}

func fetch(registry Registry, r *http.Request) (*http.Response, error) {
	if r.Method != http.MethodGet || r.URL.IsAbs() || strings.Contains(r.URL.Path+"/", "/../") {
		return nil, ErrDenied
	}
	return registry.Get(r.Context(), r.URL.Path, r.Header)
}

// reply is a response made here rather than fetched.
func reply(status int, contentType, body string) *http.Response {
	return &http.Response{StatusCode: status, Header: http.Header{"Content-Type": {contentType}}, Body: io.NopCloser(strings.NewReader(body))}
}

func join(base *url.URL, path string) string {
	return strings.TrimSuffix(base.String(), "/") + "/" + strings.TrimPrefix(path, "/")
}
