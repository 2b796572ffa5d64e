package fakenet

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"net"
	"net/netip"
	"strings"

	"github.com/miekg/dns"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/sandbox"
)

// answerDNS records a query and answers it. It returns nil for anything else.
func (d destination) answerDNS(packet []byte) []byte {
	var query, answer dns.Msg
	if query.Unpack(packet) != nil || len(query.Question) != 1 {
		return nil
	}
	question := query.Question[0]
	written := strings.TrimSuffix(question.Name, ".")
	name := strings.ToLower(written)
	// The whole packet is kept if it holds more than a question and the usual options.
	const overhead = 64
	data := []byte(written)
	if len(packet) > len(written)+overhead {
		data = packet
	}
	d.record(trace.Event{
		Kind:   trace.Lookup,
		Host:   cmp.Or(name, "."),
		Detail: dns.Type(question.Qtype).String(),
		Data:   bytes.Clone(data),
	})
	answer.SetReply(&query)
	answer.RecursionAvailable = true
	if !d.net.IsUp(name) {
		answer.Rcode = dns.RcodeNameError
	} else if record := d.net.recordFor(question, name); record != nil {
		answer.Answer = []dns.RR{record}
	}
	packed, _ := answer.Pack()
	return packed
}

// recordFor returns the record that answers a question, or nil. It gives no IPv6
// address, so that clients take the one that leads here.
func (n *Net) recordFor(question dns.Question, name string) dns.RR {
	header := dns.RR_Header{Name: question.Name, Rrtype: question.Qtype, Class: dns.ClassINET, Ttl: 300}
	switch question.Qtype {
	case dns.TypeA:
		return &dns.A{Hdr: header, A: n.addressOf(name).AsSlice()}
	case dns.TypeTXT:
		return &dns.TXT{Hdr: header, Txt: []string{n.Bait}}
	case dns.TypeMX:
		return &dns.MX{Hdr: header, Preference: 10, Mx: question.Name}
	case dns.TypeSRV:
		return &dns.SRV{Hdr: header, Port: 443, Target: question.Name}
	case dns.TypeCNAME:
		return &dns.CNAME{Hdr: header, Target: question.Name}
	case dns.TypeNS:
		return &dns.NS{Hdr: header, Ns: question.Name}
	}
	return nil
}

// addressOf gives each name a made-up address of its own, by which a later connection is told apart.
func (n *Net) addressOf(name string) netip.Addr {
	if name == "localhost" {
		return sandbox.Localhost
	}
	n.lock.Lock()
	defer n.lock.Unlock()
	if address, known := n.addresses[name]; known {
		return address
	}
	// The names beyond maxNames share one last address, which stands for the latest of them.
	if len(n.names) <= maxNames {
		n.lastAddress = sandbox.AddressFor(name, func(address netip.Addr) bool { return n.names[address] != "" })
	}
	if len(n.addresses) < maxNames {
		n.addresses[name] = n.lastAddress
	}
	n.names[n.lastAddress] = name
	return n.lastAddress
}

// serveDNSStream answers queries over TCP, where each message follows its length.
func (d destination) serveDNSStream(conn net.Conn) {
	for {
		var size uint16
		if err := binary.Read(conn, binary.BigEndian, &size); err != nil {
			return
		}
		packet := readUpTo(conn, int(size))
		answer := d.answerDNS(packet)
		if answer == nil {
			d.recordSent("tcp", "", append(binary.BigEndian.AppendUint16(nil, size), packet...))
			continue
		}
		_, _ = conn.Write(append(binary.BigEndian.AppendUint16(nil, uint16(len(answer))), answer...))
	}
}
