package fakenet

import (
	"encoding/binary"
	"io"
	"net"
	"regexp"
	"strings"
)

// The packets that a MySQL server sends.
const (
	mysqlGreeting = "\x0a8.0.39\x00\x12\x04\x00\x00abcdefgh\x00\x0f\xa2\x2d\x02\x00\x0f\x00\x15" +
		"\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00ijklmnopqrst\x00mysql_native_password\x00"
	mysqlOK        = "\x00\x00\x00\x02\x00\x00\x00"
	mysqlEnd       = "\xfe\x00\x00\x02\x00"
	mysqlOneColumn = "\x01"
	mysqlColumn    = "\x03def\x00\x00\x00\x05value\x00\x0c\x2d\x00\xff\x00\x00\x00\xfd\x00\x00\x00\x00\x00"
	mysqlRefusal   = "\xff\x0f\x05#HY000This command is not supported in the prepared statement protocol yet"
)

// mysqlPrepare starts the command that prepares a statement.
const mysqlPrepare = 0x16

// asksForRows matches the command that runs a query, if the query is one that has a result.
var asksForRows = regexp.MustCompile(`(?i)^\x03\s*(select|show|describe|explain|with)\b`)

// serveMySQL lets anyone in to an empty database.
func (d destination) serveMySQL(conn net.Conn) {
	const headSize = 4 // three bytes of length, then a sequence number
	sayMySQL(conn, 0, mysqlGreeting)
	for {
		head := readUpTo(conn, headSize)
		if len(head) < headSize {
			return
		}
		body := readUpTo(conn, int(binary.LittleEndian.Uint32(head)&0xffffff))
		d.recordSent("mysql", "", append(head, body...))
		sequence := head[3]
		isCommand := sequence == 0
		switch {
		case isCommand && asksForRows.Match(body):
			sayMySQL(conn, sequence+1, mysqlOneColumn, mysqlColumn, mysqlEnd, mysqlEnd)
		case isCommand && len(body) > 0 && body[0] == mysqlPrepare:
			sayMySQL(conn, sequence+1, mysqlRefusal)
		default:
			sayMySQL(conn, sequence+1, mysqlOK)
		}
	}
}

// sayMySQL sends some packets, each shorter than 256 bytes, numbered from sequence on.
func sayMySQL(conn io.Writer, sequence byte, packets ...string) {
	var out strings.Builder
	for i, packet := range packets {
		out.Write([]byte{byte(len(packet)), 0, 0, sequence + byte(i)})
		out.WriteString(packet)
	}
	say(conn, out.String())
}
