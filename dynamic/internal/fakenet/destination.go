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

const (
	dnsPort             = 53
	implicitTLSMailPort = 465
	mysqlPort           = 3306
	postgresPort        = 5432
	redisPort           = 6379
)

var (
	mailPorts = []uint16{25, 587, 1025, 2525}
	// On these ports a client always speaks first, however slow the machine.
	clientFirstPorts = []uint16{80, 443, 8080, 8443, implicitTLSMailPort}
	// These clients would choke on the bait. They are heard out and then cut off, so that their call fails fast.
	otherDatabasePorts = []uint16{1433, 1521, 5672, 7687, 9000, 9042, 9092, 11211, 26257, 27017}
)

const (
	// firstWordWait is how long a client gets to speak first before it is taken to be listening.
	firstWordWait = 150 * time.Millisecond
	// tlsHandshake is the first byte that a TLS client sends.
	tlsHandshake = 0x16
	bufferSize   = 64 << 10
)

// destination is a host and port as the server named them.
type destination struct {
	net *Net
	endpoint
	host  string
	inTLS bool // the connection that it serves is the inside of TLS
}

// record logs an event as the deed of whoever last reached for this destination.
func (d destination) record(event trace.Event) {
	d.net.lock.Lock()
	event.Process = d.net.callers[d.endpoint]
	d.net.lock.Unlock()
	if event.Host == "" {
		event.Host = d.host
		event.Port = int(d.address.Port())
	}
	d.net.log.Add(event)
}

func (d destination) recordSent(protocol, detail string, data []byte) {
	if len(data) > 0 {
		d.record(trace.Event{Kind: trace.Send, Protocol: protocol, Detail: detail, Data: bytes.Clone(data)})
	}
}

// say writes to a client. If that fails the client has gone, which the next read will show.
func say(conn io.Writer, text string) { _, _ = io.WriteString(conn, text) }

// readUpTo reads size bytes, or as many as come before the stream ends.
func readUpTo(conn io.Reader, size int) []byte {
	data, _ := io.ReadAll(io.LimitReader(conn, int64(size)))
	return data
}

// servePackets records each datagram, and answers those that are DNS queries.
func (d destination) servePackets(socket net.PacketConn) {
	buffer := make([]byte, bufferSize)
	for {
		size, from, err := socket.ReadFrom(buffer)
		if err != nil {
			return
		}
		if d.address.Port() == dnsPort {
			if answer := d.answerDNS(buffer[:size]); answer != nil {
				_, _ = socket.WriteTo(answer, from)
				continue
			}
		}
		d.recordSent("udp", "", buffer[:size])
	}
}

// serve speaks the protocol that goes with the port, or else the one that the client opens with.
func (d destination) serve(conn net.Conn) {
	switch port := d.address.Port(); {
	case port == dnsPort:
		d.serveDNSStream(conn)
	case port == postgresPort:
		d.servePostgres(conn)
	case port == mysqlPort:
		d.serveMySQL(conn)
	case slices.Contains(mailPorts, port), port == implicitTLSMailPort && d.inTLS:
		d.serveMail(conn)
	default:
		d.serveByFirstBytes(conn)
	}
}

// serveByFirstBytes works out what protocol a client speaks. One that says nothing is offered the bait.
func (d destination) serveByFirstBytes(raw net.Conn) {
	conn := peek.Through(raw, bufio.NewReaderSize(raw, bufferSize))
	if !slices.Contains(clientFirstPorts, d.address.Port()) {
		_ = raw.SetReadDeadline(time.Now().Add(firstWordWait))
	}
	_, err := conn.Reader.Peek(1)
	_ = raw.SetReadDeadline(time.Time{})
	isListening := errors.Is(err, os.ErrDeadlineExceeded)
	if isListening {
		d.offerBait(conn)
		_, err = conn.Reader.Peek(1)
	}
	if err != nil {
		return
	}
	head, _ := conn.Reader.Peek(conn.Reader.Buffered())
	switch {
	case head[0] == tlsHandshake && !d.inTLS:
		if inner, ok := d.acceptTLS(conn); ok {
			d.inTLS = true
			d.serve(inner)
		}
	case bytes.HasPrefix(head, []byte("PRI * HTTP/2")):
		d.serveHTTP2(conn)
	case peek.RequestLine.Match(head):
		d.serveHTTP1(conn)
	default:
		d.serveRaw(conn, !isListening)
	}
}

func (d destination) offerBait(conn io.Writer) {
	if port := d.address.Port(); port != redisPort && !slices.Contains(otherDatabasePorts, port) {
		say(conn, d.net.Bait+"\n")
	}
}

// acceptTLS does the server's side of a handshake, and returns the connection inside it.
// A handshake that fails is recorded, since what the client had to send is then never seen.
func (d destination) acceptTLS(conn net.Conn) (net.Conn, bool) {
	d.net.handshakes.Add(1)
	defer d.net.handshakes.Add(-1)
	inner := tls.Server(conn, &tls.Config{
		NextProtos:     []string{"h2", "http/1.1"},
		MinVersion:     tls.VersionTLS12,
		GetCertificate: d.certificateFor,
	})
	err := inner.Handshake()
	d.net.log.Touch()
	if err != nil && !errors.Is(err, net.ErrClosed) {
		d.record(trace.Event{Kind: trace.Unread, Protocol: "tls", Detail: err.Error()})
	}
	return inner, err == nil
}

// certificateFor certifies whatever name a client asks for. One that is not the host's may carry data, and is recorded.
func (d destination) certificateFor(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
	if !strings.EqualFold(hello.ServerName, d.host) && hello.ServerName != "localhost" {
		d.recordSent("tls", "server name "+hello.ServerName, []byte(hello.ServerName))
	}
	return d.net.Authority.Certify(cmp.Or(hello.ServerName, d.host))
}

// serveRaw records all that a client sends, in no known protocol. With bait, it answers the first piece with that.
func (d destination) serveRaw(conn net.Conn, bait bool) {
	buffer := make([]byte, bufferSize)
	for {
		size, err := conn.Read(buffer)
		d.recordSent("tcp", "", buffer[:size])
		if err != nil {
			return
		}
		switch port := d.address.Port(); {
		case port == redisPort:
			commands := bytes.Count(buffer[:size], []byte("\r\n*")) + 1
			say(conn, strings.Repeat("+OK\r\n", commands))
		case slices.Contains(otherDatabasePorts, port):
			_ = conn.SetReadDeadline(time.Now().Add(firstWordWait / 3))
		case bait:
			d.offerBait(conn)
			bait = false
		}
	}
}

// recordRest records what was read of a stream and could not be parsed, and then all that follows it.
func (d destination) recordRest(conn net.Conn, unparsed []byte) {
	d.recordSent("tcp", "", unparsed)
	d.serveRaw(conn, false)
}
