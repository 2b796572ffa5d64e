package fakenet

import (
	"bytes"
	"io"
	"net"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/miekg/dns"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/network/authority"
)

func destinationAt(ca *authority.Authority, port uint16) (destination, *trace.Log) {
	log := trace.NewLog()
	network := New(nil, log, Config{Authority: ca, IsUp: func(string) bool { return true }, Bait: "id bait"})
	address := netip.AddrPortFrom(netip.MustParseAddr("127.94.0.2"), port)
	return destination{net: network, endpoint: endpoint{"tcp", address}, host: "host.test"}, log
}

func FuzzDNS(f *testing.F) {
	for _, kind := range []uint16{dns.TypeA, dns.TypeTXT, dns.TypeSRV} {
		query, _ := new(dns.Msg).SetQuestion("loot.host.test.", kind).SetEdns0(1232, false).Pack()
		f.Add(query)
	}
	f.Fuzz(func(t *testing.T, packet []byte) {
		to, log := destinationAt(nil, dnsPort)
		answer := to.answerDNS(packet)
		if events, _ := log.Events(); answer != nil && (len(events) == 0 || !bytes.Equal(answer[:2], packet[:2])) {
			t.Errorf("the answer %x, with %d events", answer, len(events))
		}
	})
}

// scriptedClient is a client that says its piece and hangs up.
type scriptedClient struct {
	net.Conn
	says  io.Reader
	hears io.Writer
}

func (c scriptedClient) Read(data []byte) (int, error)  { return c.says.Read(data) }
func (c scriptedClient) Write(data []byte) (int, error) { return c.hears.Write(data) }

// serveScript serves a client that sends script, and writes the replies to hears.
func serveScript(to destination, script string, hears io.Writer) {
	conn, _ := net.Pipe()
	to.serve(scriptedClient{Conn: conn, says: strings.NewReader(script), hears: hears})
}

// FuzzCapture puts a marker after anything at all, three times since a length may be read
// from one. It must not go unrecorded.
func FuzzCapture(f *testing.F) {
	ports := []uint16{80, 443, 25, 6379, 4444, dnsPort, postgresPort, mysqlPort}
	for port, opening := range []string{
		"POST /graphql HTTP/1.1\r\nHost: a.test\r\nContent-Length: 40\r\n\r\n{\"query\":\"{a{b}}\"}",
		"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n",
		"EHLO a\r\nMAIL FROM:<a@a.test>\r\nDATA\r\n",
		"*1\r\n$4\r\nPING\r\n",
		"\x16\x03\x01",
		"\x00\x02ab",
		"\x00\x00\x00\x08\x04\xd2\x16\x2f",
		"\x01\x00\x00\x01a",
	} {
		f.Add(uint8(port), []byte(opening))
	}
	f.Add(uint8(0), []byte("GET / HTTP/1.1\r\nHost: a.test\r\n\r\n"))
	ca, err := authority.New("Example")
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, port uint8, opening []byte) {
		const mark = "qmxvbzkwrtpl"
		to, log := destinationAt(ca, ports[int(port)%len(ports)])
		serveScript(to, string(opening)+mark+mark+mark, io.Discard)
		events, lost := log.Events()
		if lost == 0 && !slices.ContainsFunc(events, func(event trace.Event) bool {
			return event.Kind == trace.Unread || bytes.Contains(event.Data, []byte(mark))
		}) {
			t.Errorf("port %d: the mark is in none of %d events", to.address.Port(), len(events))
		}
	})
}
