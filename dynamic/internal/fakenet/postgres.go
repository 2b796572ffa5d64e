package fakenet

import (
	"encoding/binary"
	"net"

	"vet.invalid/vet/dynamic/internal/trace"
)

// What a client may send before its start-up message, to ask for encryption.
const (
	postgresWantsTLS = "\x04\xd2\x16\x2f"
	postgresWantsGSS = "\x04\xd2\x16\x30"
)

// postgresPassword is the type of the message that holds a password.
const postgresPassword = 'p'

var (
	postgresAskPassword = postgresMessage('R', "\x00\x00\x00\x03")
	postgresReady       = postgresMessage('Z', "I")
	postgresNoRows      = postgresMessage('C', "SELECT 0\x00")
	postgresWelcome     = postgresMessage('R', "\x00\x00\x00\x00") +
		postgresMessage('S', "server_version\x0016.4\x00") +
		postgresMessage('S', "client_encoding\x00UTF8\x00") +
		postgresMessage('S', "DateStyle\x00ISO, MDY\x00") +
		postgresMessage('S', "integer_datetimes\x00on\x00") +
		postgresMessage('S', "standard_conforming_strings\x00on\x00") +
		postgresMessage('K', "\x00\x00\x04\x12\x00\x00\x00\x01")
)

// postgresReplies are those of an empty database, by the type of message that they answer.
var postgresReplies = map[byte]string{
	postgresPassword: postgresWelcome + postgresReady,

	'Q': postgresMessage('T', "\x00\x00") + postgresNoRows + postgresReady, // Query
	'P': postgresMessage('1', ""),                                          // Parse
	'B': postgresMessage('2', ""),                                          // Bind
	'C': postgresMessage('3', ""),                                          // Close
	'D': postgresMessage('n', ""),                                          // Describe
	'E': postgresNoRows,                                                    // Execute
	'S': postgresReady,                                                     // Sync
}

func postgresMessage(kind byte, body string) string {
	return string(binary.BigEndian.AppendUint32([]byte{kind}, uint32(len(body)+4))) + body
}

// servePostgres lets anyone in to an empty database. It asks for the password in the clear, so that it can be followed.
func (d destination) servePostgres(conn net.Conn) {
	conn, ok := d.startPostgres(conn)
	if !ok {
		return
	}
	for {
		head, body, ok := d.readPostgres(conn, 5) // a type, then a length
		if !ok {
			return
		}
		detail := ""
		if head[0] == postgresPassword {
			detail = trace.Login
		}
		d.recordSent("postgres", detail, body)
		say(conn, postgresReplies[head[0]])
	}
}

// startPostgres serves a client up to its start-up message, and returns the connection on which to go on.
func (d destination) startPostgres(conn net.Conn) (net.Conn, bool) {
	for {
		_, body, ok := d.readPostgres(conn, 4) // only a length
		if !ok {
			return nil, false
		}
		switch string(body) {
		case postgresWantsGSS:
			say(conn, "N")
		case postgresWantsTLS:
			say(conn, "S")
			if conn, ok = d.acceptTLS(conn); !ok {
				return nil, false
			}
		default:
			d.recordSent("postgres", "", body)
			say(conn, postgresAskPassword)
			return conn, true
		}
	}
}

// readPostgres reads a message whose head ends in its length. If only the port
// turns out to be PostgreSQL's, it records the rest of the stream as it is.
func (d destination) readPostgres(conn net.Conn, headSize int) (head, body []byte, ok bool) {
	const lengthSize = 4 // the length counts itself
	head = readUpTo(conn, headSize)
	if len(head) < headSize {
		return nil, nil, false
	}
	length := int(binary.BigEndian.Uint32(head[headSize-lengthSize:]))
	if length < lengthSize || length > maxMessageSize {
		d.recordRest(conn, head)
		return nil, nil, false
	}
	return head, readUpTo(conn, length-lengthSize), true
}
