// Package peek is for those who tell a connection's protocol by its first bytes.
package peek

import (
	"bufio"
	"net"
	"regexp"
)

// RequestLine matches the start of an HTTP request.
var RequestLine = regexp.MustCompile(`^[A-Z]{3,9} (/|\*|https?:)`)

// Conn is a connection whose first bytes have been looked at.
type Conn struct {
	net.Conn
	Reader *bufio.Reader
}

// Through returns conn, to be read by way of reader.
func Through(conn net.Conn, reader *bufio.Reader) Conn { return Conn{conn, reader} }

func (c Conn) Read(data []byte) (int, error) { return c.Reader.Read(data) }

// CloseWrite passes on the end of one direction.
func (c Conn) CloseWrite() error { return CloseWrite(c.Conn) }

// CloseWrite ends one direction where the connection can, and else both.
func CloseWrite(conn net.Conn) error {
	if half, ok := conn.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return conn.Close()
}
