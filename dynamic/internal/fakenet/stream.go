package fakenet

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"time"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/network/peek"
)

// firstWordWait is how long a client gets to speak first before it is taken to be listening.
const firstWordWait = 150 * time.Millisecond

const (
	tlsHandshake        = 0x16
	implicitTLSMailPort = 465
	redisPort           = 6379
)

var (
	mailPorts = []uint16{25, 587, 1025, 2525}
	// These clients would choke on the bait. They are heard out and then cut off, so that their call fails fast.
	databasePorts = []uint16{1433, 1521, 5672, 7687, 9000, 9042, 9092, 11211, 26257, 27017}
)

// serve works out what protocol a client speaks. secure is "s" inside TLS.
func (d destination) serve(raw net.Conn, secure string) {
	port := d.address.Port()
	if serve := map[uint16]func(net.Conn){dnsPort: d.serveDNSStream, postgresPort: d.servePostgres, mysqlPort: d.serveMySQL}[port]; serve != nil {
		serve(raw)
		return
	}
	if slices.Contains(mailPorts, port) || port == implicitTLSMailPort && secure != "" {
		d.serveMail(raw)
		return
	}
	conn := peek.Through(raw, bufio.NewReaderSize(raw, 64<<10))
	// On the web's ports a client always speaks first, however slow the machine.
	if !slices.Contains([]uint16{80, 443, 8080, 8443, implicitTLSMailPort}, port) {
		_ = raw.SetReadDeadline(time.Now().Add(firstWordWait))
	}
	_, err := conn.Reader.Peek(1)
	_ = raw.SetReadDeadline(time.Time{})
	baited := false
	if errors.Is(err, os.ErrDeadlineExceeded) {
		baited = d.offerBait(conn)
		_, err = conn.Reader.Peek(1)
	}
	head, _ := conn.Reader.Peek(conn.Reader.Buffered())
	switch {
	case err != nil:
	case head[0] == tlsHandshake && secure == "":
		if inner, ok := d.acceptTLS(conn); ok {
			d.serve(inner, "s")
		}
	case bytes.HasPrefix(head, []byte("PRI * HTTP/2")):
		d.serveHTTP2(conn, "http"+secure)
	case peek.RequestLine.Match(head):
		d.serveHTTP1(conn, "http"+secure)
	default:
		d.serveRaw(conn, baited)
	}
}

func (d destination) offerBait(conn io.Writer) bool {
	if !slices.Contains(databasePorts, d.address.Port()) && d.address.Port() != redisPort {
		_, _ = io.WriteString(conn, d.net.Bait+"\n")
	}
	return true
}

func (d destination) acceptTLS(conn net.Conn) (net.Conn, bool) {
	d.net.pending.Add(1)
	defer d.net.pending.Add(-1)
	inner := tls.Server(conn, &tls.Config{
		NextProtos: []string{"h2", "http/1.1"}, MinVersion: tls.VersionTLS12,
		GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
			if !strings.EqualFold(hello.ServerName, d.host) && hello.ServerName != "localhost" {
				d.recordSent("tls", "server name "+hello.ServerName, []byte(hello.ServerName))
			}
			return d.net.Authority.Certify(cmp.Or(hello.ServerName, d.host))
		},
	})
	err := inner.Handshake()
	d.net.log.Touch()
	if err != nil && !errors.Is(err, net.ErrClosed) {
		d.record(trace.Event{Kind: trace.Unread, Protocol: "tls", Detail: err.Error()})
	}
	return inner, err == nil
}

func (d destination) serveRaw(conn net.Conn, baited bool) {
	buffer := make([]byte, 64<<10)
	for {
		size, err := conn.Read(buffer)
		if d.recordSent("tcp", "", buffer[:size]); err != nil {
			return
		}
		switch port := d.address.Port(); {
		case port == redisPort:
			commands := bytes.Count(buffer[:size], []byte("\r\n*")) + 1
			_, _ = io.WriteString(conn, strings.Repeat("+OK\r\n", commands))
		case slices.Contains(databasePorts, port):
			_ = conn.SetReadDeadline(time.Now().Add(firstWordWait / 3))
		case !baited:
			baited = d.offerBait(conn)
		}
	}
}

// serveMail accepts every message, and records each with its envelope.
func (d destination) serveMail(conn net.Conn) {
	var transcript []byte
	defer func() { d.recordSent("smtp", "", transcript) }()
	lines, inBody, loginLines := bufio.NewScanner(conn), false, 0
	lines.Buffer(nil, maxMessageSize)
	say := func(reply string) { _, _ = io.WriteString(conn, reply+"\r\n") }
	say("220 " + d.host + " ESMTP")
	for lines.Scan() {
		d.net.log.Touch()
		transcript = append(append(transcript, lines.Bytes()...), "\r\n"...)
		switch command := strings.ToUpper(lines.Text()); {
		case inBody && command == "." || len(transcript) > maxMessageSize:
			d.recordSent("smtp", "a message", transcript)
			transcript, inBody = nil, false
			say("250 2.0.0 Queued")
		case inBody:
		case loginLines > 1:
			loginLines--
			say("334 UGFzc3dvcmQ6")
		case command == "AUTH LOGIN":
			loginLines = 2
			say("334 VXNlcm5hbWU6")
		case strings.HasPrefix(command, "AUTH LOGIN "):
			loginLines = 1
			say("334 UGFzc3dvcmQ6")
		case loginLines == 1 || strings.HasPrefix(command, "AUTH"):
			loginLines = 0
			say("235 2.7.0 Accepted")
		case strings.HasPrefix(command, "EHLO"):
			say("250-" + d.host + "\r\n250-STARTTLS\r\n250 AUTH PLAIN LOGIN")
		case command == "STARTTLS":
			say("220 2.0.0 Ready")
			var ok bool
			if conn, ok = d.acceptTLS(conn); !ok {
				return
			}
			lines = bufio.NewScanner(conn)
			lines.Buffer(nil, maxMessageSize)
		case command == "DATA":
			inBody = true
			say("354 Go ahead")
		case command == "QUIT":
			say("221 2.0.0 Bye")
		default:
			say("250 2.0.0 OK")
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		d.net.log.Lose(1)
	}
}
