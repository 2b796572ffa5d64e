package egress

import (
	"context"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/http2"
)

var silent = log.New(io.Discard, "", 0)

func (r route) serveHTTP(ctx context.Context, conn net.Conn, isHTTP2, secure bool) {
	forwarder := &httputil.ReverseProxy{
		Transport: r.transport, FlushInterval: -1, ErrorLog: silent,
		Rewrite: func(request *httputil.ProxyRequest) {
			request.Out.URL.Scheme, request.Out.URL.Host = map[bool]string{true: "https", false: "http"}[secure], r.String()
			request.Out.URL.RawQuery = request.In.URL.RawQuery
			for _, c := range r.credentialsHere(secure) {
				c.putInto(request.Out)
			}
		},
		ModifyResponse: func(response *http.Response) error {
			r.Decided(Decision{Destination: r.String()})
			return scrub(response, r.credentialsHere(secure))
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			if withURL := (*url.Error)(nil); errors.As(err, &withURL) {
				err = withURL.Err // the URL may hold a credential by now
			}
			if !errors.Is(err, context.Canceled) {
				r.failed(err)
			}
			http.Error(w, "the gateway could not reach "+r.String(), http.StatusBadGateway)
		},
	}
	handler := http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		named := &url.URL{Host: request.Host}
		switch host := strings.ToLower(named.Hostname()); {
		case !r.Rights.allows(r.host, r.port, time.Now()):
			r.failed(&Refusal{Reason: "its grant has expired", Right: "network=" + r.String()})
		case host != r.host && (host != "localhost" || r.host != "127.0.0.1") || named.Port() != "" && named.Port() != strconv.Itoa(int(r.port)):
			r.refuse("its Host header was another host's")
		case request.Method == http.MethodConnect || request.Method == http.MethodTrace || strings.EqualFold(request.Header.Get("Upgrade"), "h2c"):
			r.refuse("it asked for a tunnel or an echo")
		default:
			forwarder.ServeHTTP(w, request)
			return
		}
		http.Error(w, "blocked by vet", http.StatusForbidden)
	})
	server := &http.Server{Handler: handler, ErrorLog: silent, ReadHeaderTimeout: time.Minute, BaseContext: func(net.Listener) context.Context { return ctx }}
	if isHTTP2 {
		(&http2.Server{}).ServeConn(conn, &http2.ServeConnOpts{Context: ctx, BaseConfig: server}) //nolint:staticcheck // its successor cannot take a connection whose TLS was ended here
		return
	}
	_ = server.Serve(&oneConnection{Conn: conn, closed: make(chan struct{})})
}

func (r route) credentialsHere(secure bool) (here []Credential) {
	for _, c := range r.Credentials {
		if secure && c.belongsTo(r.host) {
			here = append(here, c)
		}
	}
	return here
}

// oneConnection is a listener that gives out itself, and ends when that is closed.
type oneConnection struct {
	net.Conn
	given   bool
	closed  chan struct{}
	closing sync.Once
}

func (o *oneConnection) Accept() (net.Conn, error) {
	if o.given {
		<-o.closed
		return nil, net.ErrClosed
	}
	o.given = true
	return o, nil
}

func (o *oneConnection) Addr() net.Addr { return o.LocalAddr() }

func (o *oneConnection) Close() error {
	o.closing.Do(func() { close(o.closed) })
	return o.Conn.Close()
}
