package egress

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/http2"
)

var silent = log.New(io.Discard, "", 0)

// httpForwarder checks each request on one connection, and passes it on to the route's host.
type httpForwarder struct {
	route
	scheme   string
	injected []Credential // those that are put into requests, and scrubbed from responses
	upstream *httputil.ReverseProxy
}

// newHTTPForwarder returns a forwarder that sends real credentials only if the connection uses TLS,
// or if a setting says that the host is reached without.
func newHTTPForwarder(r route, usesTLS bool) *httpForwarder {
	f := &httpForwarder{route: r, scheme: "http"}
	if usesTLS {
		f.scheme = "https"
	}
	if usesTLS || r.isPlainHTTP() {
		f.injected = r.credentials()
	}
	f.upstream = &httputil.ReverseProxy{
		Transport:      Authorise(r.proxy.transport, f.injected),
		FlushInterval:  -1,
		ErrorLog:       silent,
		Rewrite:        f.rewriteRequest,
		ModifyResponse: f.scrubResponse,
		ErrorHandler:   f.handleError,
	}
	return f
}

func (r route) isPlainHTTP() bool {
	return slices.ContainsFunc(r.proxy.config.PlainHTTP, func(place string) bool {
		return covers(place, r.host, r.port)
	})
}

// credentials returns those that belong to the route's host.
func (r route) credentials() []Credential {
	var own []Credential
	for _, c := range r.proxy.config.Credentials {
		if c.belongsTo(r.host) {
			own = append(own, c)
		}
	}
	return own
}

func (f *httpForwarder) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	if refusal := f.checkRequest(request, time.Now()); refusal != nil {
		f.report(refusal)
		http.Error(w, "blocked by vet", http.StatusForbidden)
		return
	}
	f.upstream.ServeHTTP(w, request)
}

// checkRequest returns why a request may not take the route, or nil if it may.
func (r route) checkRequest(request *http.Request, now time.Time) *Refusal {
	// A tunnel would escape these checks, and TRACE would echo the real credential.
	isTunnel := request.Method == http.MethodConnect || strings.EqualFold(request.Header.Get("Upgrade"), "h2c")
	switch {
	case !r.isAllowed(now):
		return &Refusal{Reason: "its grant has expired", Right: "network=" + r.String()}
	case !r.isNamedBy(request.Host):
		return &Refusal{Reason: "its Host header was another host's"}
	case isTunnel || request.Method == http.MethodTrace:
		return &Refusal{Reason: "it asked for a tunnel or an echo"}
	default:
		return nil
	}
}

// isNamedBy reports whether a Host header names the route's host, and either its port or none.
func (r route) isNamedBy(hostHeader string) bool {
	named := url.URL{Host: hostHeader}
	host := strings.ToLower(named.Hostname())
	isSameHost := host == r.host || host == "localhost" && r.host == "127.0.0.1"
	isSamePort := named.Port() == "" || named.Port() == strconv.Itoa(int(r.port))
	return isSameHost && isSamePort
}

func (f *httpForwarder) rewriteRequest(request *httputil.ProxyRequest) {
	request.Out.URL.Scheme = f.scheme
	request.Out.URL.Host = f.String()
	request.Out.URL.RawQuery = request.In.URL.RawQuery // ReverseProxy drops the parameters that it cannot parse.
}

func (f *httpForwarder) scrubResponse(response *http.Response) error {
	decision := Decision{Destination: f.String()}
	if response.StatusCode == http.StatusUnauthorized || response.StatusCode == http.StatusForbidden {
		decision.Unbound = f.unbound(response.Request)
	}
	f.proxy.config.Decided(decision)
	return scrub(response, f.injected)
}

// unbound returns the name of a credential whose stand-in is in a request to a host that it does not belong to.
func (f *httpForwarder) unbound(request *http.Request) string {
	_, password, _ := request.BasicAuth()
	text := fmt.Sprint(request.URL, request.Header, password)
	for _, c := range f.proxy.config.Credentials {
		if !c.belongsTo(f.host) && strings.Contains(text, c.StandIn) {
			return c.Name
		}
	}
	return ""
}

func (f *httpForwarder) handleError(w http.ResponseWriter, _ *http.Request, err error) {
	var withURL *url.Error
	if errors.As(err, &withURL) {
		err = withURL.Err // The URL may hold a real credential by now.
	}
	if !errors.Is(err, context.Canceled) {
		f.report(err)
	}
	http.Error(w, "the gateway could not reach "+f.String(), http.StatusBadGateway)
}

func newHTTPServer(ctx context.Context, handler http.Handler) *http.Server {
	return &http.Server{
		Handler:           handler,
		ErrorLog:          silent,
		ReadHeaderTimeout: time.Minute,
		BaseContext:       func(net.Listener) context.Context { return ctx },
	}
}

func serveHTTP1(ctx context.Context, conn net.Conn, handler http.Handler) {
	_ = newHTTPServer(ctx, handler).Serve(&oneConnListener{Conn: conn, closed: make(chan struct{})})
}

//nolint:staticcheck // The successor of ServeConn cannot take a connection whose TLS was ended here.
func serveHTTP2(ctx context.Context, conn net.Conn, handler http.Handler) {
	var server http2.Server
	server.ServeConn(conn, &http2.ServeConnOpts{Context: ctx, BaseConfig: newHTTPServer(ctx, handler)})
}

// oneConnListener is a listener that accepts itself as its only connection, and ends when that is closed.
type oneConnListener struct {
	net.Conn
	accepted bool
	closed   chan struct{}
	closing  sync.Once
}

func (l *oneConnListener) Accept() (net.Conn, error) {
	if l.accepted {
		<-l.closed
		return nil, net.ErrClosed
	}
	l.accepted = true
	return l, nil
}

func (l *oneConnListener) Addr() net.Addr { return l.LocalAddr() }

func (l *oneConnListener) Close() error {
	l.closing.Do(func() { close(l.closed) })
	return l.Conn.Close()
}
