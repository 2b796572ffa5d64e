package egress

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"slices"
	"strconv"
	"time"

	"vet.invalid/vet/internal/network/peek"
)

const (
	// tlsHandshake is the first byte of a TLS connection.
	tlsHandshake = 0x16
	// firstBytesWait is how long the server gets to speak, before it is taken to be waiting for the host to.
	firstBytesWait = 100 * time.Millisecond
)

// webPorts are those on which one address serves many sites. Only HTTP is let through them, whose Host can be checked.
var webPorts = []uint16{80, 443, 8080, 8443}

// route is a host and port that the server connects to.
type route struct {
	proxy *Proxy
	host  string
	port  uint16
}

func (r route) String() string { return net.JoinHostPort(r.host, strconv.Itoa(int(r.port))) }

func (r route) isAllowed(now time.Time) bool {
	return r.proxy.config.Rights.allows(r.host, r.port, now)
}

func (r route) isWeb() bool { return slices.Contains(webPorts, r.port) }

// reportReached reports that the host was reached.
func (r route) reportReached() { r.proxy.config.Decided(Decision{Destination: r.String()}) }

// report reports why the host was not reached: a *Refusal, or any other problem.
func (r route) report(err error) {
	decision := Decision{Destination: r.String()}
	if !errors.As(err, &decision.Refusal) {
		decision.Problem = err.Error()
	}
	r.proxy.config.Decided(decision)
}

// serve handles one connection from the server, and closes it.
func (r route) serve(raw net.Conn) {
	defer raw.Close()
	ctx, cancel := r.untilExpiry()
	defer cancel()
	defer closeWhenDone(ctx, raw)()

	conn, head := r.peek(raw)
	switch {
	case len(head) == 0 || head[0] != tlsHandshake:
		r.forward(ctx, conn, head, nil)
	case r.hasOwnTrust():
		r.passTLSThrough(ctx, conn)
	default:
		r.interceptTLS(ctx, conn)
	}
}

// untilExpiry returns a context that ends with the proxy, or with the last right that covers the route.
func (r route) untilExpiry() (context.Context, context.CancelFunc) {
	expiry := r.proxy.config.Rights.nextExpiry(r.host, r.port, time.Now())
	if expiry.IsZero() {
		return context.WithCancel(r.proxy.life)
	}
	return context.WithDeadline(r.proxy.life, expiry)
}

// peek returns the first bytes that the server sends, and a connection from which they can still be read.
func (r route) peek(raw net.Conn) (peek.Conn, []byte) {
	conn := peek.Through(raw, bufio.NewReaderSize(raw, 32<<10))
	if !r.isWeb() { // In some other protocols, the host speaks first.
		_ = raw.SetReadDeadline(time.Now().Add(firstBytesWait))
	}
	_, _ = conn.Reader.Peek(1)
	_ = raw.SetReadDeadline(time.Time{})
	head, _ := conn.Reader.Peek(conn.Reader.Buffered())
	return conn, head
}

// forward takes a plain or decrypted connection on to its host. It uses TLS to the host if upstreamTLS is set.
func (r route) forward(ctx context.Context, conn peek.Conn, head []byte, upstreamTLS *tls.Config) {
	if r.isWeb() && len(head) == 0 {
		return // The server hung up.
	}
	if !r.isWeb() && !peek.RequestLine.Match(head) {
		r.splice(ctx, conn, upstreamTLS)
		return
	}
	handler := newHTTPForwarder(r, upstreamTLS != nil)
	if bytes.HasPrefix(head, []byte("PRI ")) {
		serveHTTP2(ctx, conn, handler)
	} else {
		serveHTTP1(ctx, conn, handler)
	}
}

// splice copies bytes both ways between the server and the host, without reading them.
func (r route) splice(ctx context.Context, server peek.Conn, upstreamTLS *tls.Config) {
	config := r.proxy.config
	socket, err := config.Outside.dial(ctx, config.Rights, r.String())
	if err != nil {
		r.report(err)
		return
	}
	defer socket.Close()
	defer closeWhenDone(ctx, socket)()
	host := socket
	if upstreamTLS != nil {
		host = tls.Client(socket, upstreamTLS)
	}
	r.reportReached()
	// The wrappers keep io.Copy to Read and Write, so that no shortcut goes round the bytes that were peeked at.
	go func() {
		_, _ = io.Copy(host, struct{ io.Reader }{server})
		_ = peek.CloseWrite(host)
	}()
	_, _ = io.Copy(struct{ io.Writer }{server}, host)
}
