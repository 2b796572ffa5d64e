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
	"strings"

	"vet.invalid/vet/internal/network/peek"
	"vet.invalid/vet/internal/network/site"
)

// errOtherName ends a handshake whose refusal has been reported already.
var errOtherName = errors.New("another name")

// interceptTLS ends the server's TLS at the proxy, so that its requests can be checked and given their credentials.
func (r route) interceptTLS(ctx context.Context, conn peek.Conn) {
	decrypted := tls.Server(conn, &tls.Config{MinVersion: tls.VersionTLS12, GetConfigForClient: r.configForHello})
	err := decrypted.HandshakeContext(ctx)
	if errors.Is(err, errOtherName) {
		return
	}
	if err != nil {
		r.report(errors.New("the server did not finish its TLS handshake with the gateway: " + err.Error()))
		return
	}
	plain, head := r.peek(decrypted)
	r.forward(ctx, plain, head, r.proxy.config.Outside.TLS(r.host))
}

// configForHello returns the settings with which the proxy poses as the route's host.
func (r route) configForHello(hello *tls.ClientHelloInfo) (*tls.Config, error) {
	if err := r.checkServerName(hello.ServerName); err != nil {
		return nil, err
	}
	certificate, err := r.proxy.config.Authority.Certify(r.host)
	if err != nil {
		return nil, err
	}
	var protocols []string
	for _, protocol := range []string{"h2", "http/1.1"} {
		if slices.Contains(hello.SupportedProtos, protocol) {
			protocols = append(protocols, protocol)
		}
	}
	return &tls.Config{
		Certificates: []tls.Certificate{*certificate},
		NextProtos:   protocols,
		MinVersion:   tls.VersionTLS12,
	}, nil
}

// checkServerName reports and refuses a handshake that names another host, which may share the approved one's address.
func (r route) checkServerName(name string) error {
	if strings.EqualFold(name, r.host) {
		return nil
	}
	if site.IsAddress(r.host) && (name == "" || name == "localhost") {
		return nil
	}
	r.report(&Refusal{Reason: "its TLS name was another host's"})
	return errOtherName
}

// hasOwnTrust reports whether the host is one that a credential file goes to, and no proxied credential does.
// Such TLS cannot be intercepted: a kubeconfig names its own authority, and may hold a client certificate.
func (r route) hasOwnTrust() bool {
	if len(r.credentials()) > 0 {
		return false
	}
	for name, hosts := range r.proxy.config.Rights.Credentials {
		if isFile := strings.HasPrefix(name, "~/"); isFile && slices.Contains(hosts, r.host) {
			return true
		}
	}
	return false
}

// passTLSThrough checks the name in the server's hello, and then passes the connection on unopened.
func (r route) passTLSThrough(ctx context.Context, conn peek.Conn) {
	// A handshake that is broken off after the hello parses it, while a copy is kept for the host.
	var hello bytes.Buffer
	isNameAllowed := false
	readName := func(info *tls.ClientHelloInfo) (*tls.Config, error) {
		isNameAllowed = r.checkServerName(info.ServerName) == nil
		return nil, io.EOF
	}
	recording := readOnlyConn{Conn: conn, reader: io.TeeReader(conn, &hello)}
	_ = tls.Server(recording, &tls.Config{GetConfigForClient: readName}).HandshakeContext(ctx)
	if isNameAllowed {
		replayed := peek.Through(conn.Conn, bufio.NewReader(io.MultiReader(&hello, conn)))
		r.splice(ctx, replayed, nil)
	}
}

// readOnlyConn discards what is written to it.
type readOnlyConn struct {
	net.Conn
	reader io.Reader
}

func (c readOnlyConn) Read(data []byte) (int, error) { return c.reader.Read(data) }

func (c readOnlyConn) Write(data []byte) (int, error) { return len(data), nil }
