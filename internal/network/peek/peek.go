// Package peek helps to tell a connection's protocol from its first bytes, without consuming them.
package peek

import (
	"bufio"
	"net"
	"regexp"
)

// RequestLine matches the start of an HTTP request, such as "GET /", "PRI *" or "GET http:".
var RequestLine = regexp.MustCompile(`^[A-Z]{3,9} (/|\*|https?:)`)

// Conn is a connection whose first bytes have been looked at.
type Conn struct {
	net.Conn
	Reader *bufio.Reader
}

// Through returns a connection that writes to conn and reads from reader, which holds the bytes that were looked at.
func Through(conn net.Conn, reader *bufio.Reader) Conn { return Conn{Conn: conn, Reader: reader} }

func (c Conn) Read(data []byte) (int, error) { return c.Reader.Read(data) }

// CloseWrite closes the sending half of the underlying connection.
func (c Conn) CloseWrite() error { return CloseWrite(c.Conn) }

// CloseWrite closes the sending half of conn, or all of it if it cannot be half closed.
func CloseWrite(conn net.Conn) error {
	if half, ok := conn.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return conn.Close()
}
