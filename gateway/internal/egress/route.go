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
	"strings"
	"time"

	"vet.invalid/vet/internal/network/peek"
	"vet.invalid/vet/internal/network/site"
)

const (
	tlsHandshake = 0x16
	// firstWordWait is how long a client gets to speak first before it is taken to be listening.
	firstWordWait = 100 * time.Millisecond
)

var (
	// On these ports one address serves many sites, so only HTTP is let through, whose Host can be checked.
	webPorts = []uint16{80, 443, 8080, 8443}
)

// route is an approved host and port.
type route struct {
	*Proxy
	host string
	port uint16
}

func (r route) String() string { return net.JoinHostPort(r.host, strconv.Itoa(int(r.port))) }

func (r route) refuse(reason string) {
	r.Decided(Decision{Destination: r.String(), Refusal: &Refusal{Reason: reason}})
}

// failed reports an error in reaching the host, which may be a refusal.
func (r route) failed(err error) {
	decision := Decision{Destination: r.String()}
	if !errors.As(err, &decision.Refusal) {
		decision.Problem = err.Error()
	}
	r.Decided(decision)
}

// untilExpiry ends with the proxy, or with the last right that covers the route.
func (r route) untilExpiry() (context.Context, context.CancelFunc) {
	var last time.Time
	for _, expires := range r.Rights.Expires {
		if expires.After(time.Now()) && !r.Rights.allows(r.host, r.port, expires) && (last.IsZero() || expires.Before(last)) {
			last = expires
		}
	}
	if last.IsZero() {
		return context.WithCancel(r.life)
	}
	return context.WithDeadline(r.life, last)
}

func (r route) serve(ctx context.Context, raw net.Conn) {
	conn, head := r.peek(raw)
	if len(head) == 0 || head[0] != tlsHandshake {
		r.carry(ctx, conn, head, nil)
		return
	}
	if r.bringsItsOwnTrust() {
		r.passSealed(ctx, conn)
		return
	}
	inner := tls.Server(conn, &tls.Config{MinVersion: tls.VersionTLS12, GetConfigForClient: func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
		if err := r.checkName(hello.ServerName); err != nil {
			return nil, err
		}
		certificate, err := r.Authority.Certify(r.host)
		if err != nil {
			return nil, err
		}
		known := slices.DeleteFunc([]string{"h2", "http/1.1"}, func(protocol string) bool { return !slices.Contains(hello.SupportedProtos, protocol) })
		return &tls.Config{Certificates: []tls.Certificate{*certificate}, NextProtos: known, MinVersion: tls.VersionTLS12}, nil
	}})
	if err := inner.HandshakeContext(ctx); err == nil {
		conn, head = r.peek(inner)
		r.carry(ctx, conn, head, r.Outside.TLS(r.host))
	} else if !errors.Is(err, errOtherName) {
		r.failed(errors.New("the server did not finish its TLS handshake with the gateway: " + err.Error()))
	}
}

func (r route) peek(raw net.Conn) (conn peek.Conn, head []byte) {
	conn = peek.Through(raw, bufio.NewReaderSize(raw, 32<<10))
	if !slices.Contains(webPorts, r.port) {
		_ = raw.SetReadDeadline(time.Now().Add(firstWordWait))
	}
	_, _ = conn.Reader.Peek(1)
	_ = raw.SetReadDeadline(time.Time{})
	head, _ = conn.Reader.Peek(conn.Reader.Buffered())
	return conn, head
}

var errOtherName = errors.New("another name")

func (r route) checkName(name string) error {
	if strings.EqualFold(name, r.host) || site.IsAddress(r.host) && (name == "" || name == "localhost") {
		return nil
	}
	r.refuse("its TLS name was another host's")
	return errOtherName
}

// bringsItsOwnTrust tells a host that a credential file goes to. A kubeconfig names its own authority, and may hold a client certificate.
func (r route) bringsItsOwnTrust() bool {
	for name, hosts := range r.Rights.Credentials {
		if strings.HasPrefix(name, "~/") && slices.Contains(hosts, r.host) {
			return !slices.ContainsFunc(r.Credentials, func(c Credential) bool { return c.belongsTo(r.host) })
		}
	}
	return false
}

// passSealed checks the name in a TLS greeting, and passes the connection on unopened.
func (r route) passSealed(ctx context.Context, conn peek.Conn) {
	var greeting bytes.Buffer
	named := errOtherName
	_ = tls.Server(listenOnly{conn, io.TeeReader(conn, &greeting)}, &tls.Config{GetConfigForClient: func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
		named = r.checkName(hello.ServerName)
		return nil, io.EOF
	}}).HandshakeContext(ctx)
	if named == nil {
		r.splice(ctx, peek.Through(conn.Conn, bufio.NewReader(io.MultiReader(&greeting, conn))), nil)
	}
}

type listenOnly struct {
	net.Conn
	reader io.Reader
}

func (l listenOnly) Read(data []byte) (int, error)  { return l.reader.Read(data) }
func (l listenOnly) Write(data []byte) (int, error) { return len(data), nil }

// carry takes a connection on to its host: in TLS if secure is set.
func (r route) carry(ctx context.Context, conn peek.Conn, head []byte, secure *tls.Config) {
	switch isWeb := slices.Contains(webPorts, r.port); {
	case len(head) == 0 && isWeb:
	case isWeb || peek.RequestLine.Match(head):
		r.serveHTTP(ctx, conn, bytes.HasPrefix(head, []byte("PRI ")), secure != nil)
	default:
		r.splice(ctx, conn, secure)
	}
}

func (r route) splice(ctx context.Context, inner peek.Conn, secure *tls.Config) {
	outer, err := r.Outside.Dial(ctx, r.Rights, r.String())
	if err != nil {
		r.failed(err)
		return
	}
	defer outer.Close()
	defer context.AfterFunc(ctx, func() { _ = outer.Close() })()
	stream := outer
	if secure != nil {
		stream = tls.Client(outer, secure)
	}
	r.Decided(Decision{Destination: r.String()})
	go func() {
		_, _ = io.Copy(stream, struct{ io.Reader }{inner})
		_ = peek.CloseWrite(stream)
	}()
	_, _ = io.Copy(struct{ io.Writer }{inner}, stream)
}
