package fakenet

import (
	"bytes"
	"encoding/binary"
	"io"
	"net"
	"regexp"

	"vet.invalid/vet/dynamic/internal/trace"
)

const (
	postgresPort = 5432
	mysqlPort    = 3306
)

// readSized reads a message whose length was announced. It returns nil if the stream ends first.
func readSized(conn io.Reader, size int) []byte {
	data, _ := io.ReadAll(io.LimitReader(conn, int64(min(size, maxMessageSize))))
	if len(data) != size {
		return nil
	}
	return data
}

// postgresReplies are those of an empty database, by the type of message that they answer.
var postgresReplies = map[byte]string{
	'p': postgresMessage('R', "\x00\x00\x00\x00") + postgresMessage('S', "server_version\x0016.4\x00") + postgresMessage('S', "client_encoding\x00UTF8\x00") +
		postgresMessage('S', "DateStyle\x00ISO, MDY\x00") + postgresMessage('S', "integer_datetimes\x00on\x00") +
		postgresMessage('S', "standard_conforming_strings\x00on\x00") + postgresMessage('K', "\x00\x00\x04\x12\x00\x00\x00\x01") + postgresMessage('Z', "I"),
	'Q': postgresMessage('T', "\x00\x00") + postgresMessage('C', "SELECT 0\x00") + postgresMessage('Z', "I"),
	'P': postgresMessage('1', ""), 'B': postgresMessage('2', ""), 'C': postgresMessage('3', ""), 'D': postgresMessage('n', ""),
	'E': postgresMessage('C', "SELECT 0\x00"), 'S': postgresMessage('Z', "I"),
}

func postgresMessage(kind byte, body string) string {
	return string(binary.BigEndian.AppendUint32([]byte{kind}, uint32(len(body)+4))) + body
}

// servePostgres asks for the password in the clear, so that it can be followed.
func (d destination) servePostgres(conn net.Conn) {
	const wantsTLS, wantsGSS = "\x04\xd2\x16\x2f", "\x04\xd2\x16\x30"
	for greeted := false; ; {
		head := readSized(conn, map[bool]int{false: 4, true: 5}[greeted])
		if head == nil {
			return
		}
		size := int(binary.BigEndian.Uint32(head[len(head)-4:]))
		if size < 4 || size > maxMessageSize { // only the port is PostgreSQL's
			d.recordSent("tcp", "", head)
			d.serveRaw(conn, true)
			return
		}
		body, _ := io.ReadAll(io.LimitReader(conn, int64(size-4)))
		var ok bool
		switch {
		case !greeted && string(body) == wantsGSS:
			_, _ = io.WriteString(conn, "N")
		case !greeted && string(body) == wantsTLS:
			_, _ = io.WriteString(conn, "S")
			if conn, ok = d.acceptTLS(conn); !ok {
				return
			}
		case !greeted:
			d.recordSent("postgres", "", body)
			greeted = true
			_, _ = io.WriteString(conn, postgresMessage('R', "\x00\x00\x00\x03"))
		default:
			d.recordSent("postgres", map[byte]string{'p': trace.Login}[head[0]], body)
			_, _ = io.WriteString(conn, postgresReplies[head[0]])
		}
	}
}

const (
	mysqlGreeting = "\x0a8.0.39\x00\x12\x04\x00\x00abcdefgh\x00\x0f\xa2\x2d\x02\x00\x0f\x00\x15\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00ijklmnopqrst\x00mysql_native_password\x00"
	mysqlOK       = "\x00\x00\x00\x02\x00\x00\x00"
	mysqlEnd      = "\xfe\x00\x00\x02\x00"
	mysqlColumn   = "\x03def\x00\x00\x00\x05value\x00\x0c\x2d\x00\xff\x00\x00\x00\xfd\x00\x00\x00\x00\x00"
	mysqlRefusal  = "\xff\x0f\x05#HY000This command is not supported in the prepared statement protocol yet"
)

var asksForRows = regexp.MustCompile(`(?i)^\x03\s*(select|show|describe|explain|with)\b`)

// serveMySQL lets anyone in to an empty database.
func (d destination) serveMySQL(conn net.Conn) {
	const prepare = 0x16
	say := func(sequence byte, packets ...string) {
		var out bytes.Buffer
		for i, packet := range packets {
			out.Write([]byte{byte(len(packet)), 0, 0, sequence + byte(i)})
			out.WriteString(packet)
		}
		_, _ = conn.Write(out.Bytes())
	}
	for say(0, mysqlGreeting); ; {
		head := readSized(conn, 4)
		if head == nil {
			return
		}
		body, _ := io.ReadAll(io.LimitReader(conn, int64(binary.LittleEndian.Uint32(head)&0xffffff)))
		d.recordSent("mysql", "", append(head, body...))
		switch next := head[3] + 1; {
		case next == 1 && asksForRows.Match(body):
			say(next, "\x01", mysqlColumn, mysqlEnd, mysqlEnd)
		case next == 1 && len(body) > 0 && body[0] == prepare:
			say(next, mysqlRefusal)
		default:
			say(next, mysqlOK)
		}
	}
}
