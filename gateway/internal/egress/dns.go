package egress

import (
	"net"
	"net/netip"
	"strings"
	"time"

	"github.com/miekg/dns"

	"vet.invalid/vet/internal/sandbox"
)

const (
	maxQueryBytes = 4096
	dnsTTLSeconds = 300
)

// listenForDNS must be called with the lock held.
func (p *Proxy) listenForDNS(at endpoint) {
	socket, err := p.sockets.ListenPacket(at.address)
	if err != nil {
		return
	}
	p.listening[at] = true
	closeWhenDone(p.life, socket)
	go p.serveDNS(socket)
}

// serveDNS answers every query itself, so that no name reaches a real resolver before the server connects to it.
func (p *Proxy) serveDNS(socket net.PacketConn) {
	buffer := make([]byte, maxQueryBytes)
	for {
		size, from, err := socket.ReadFrom(buffer)
		if err != nil {
			return
		}
		var query dns.Msg
		if query.Unpack(buffer[:size]) != nil || len(query.Question) != 1 {
			continue
		}
		if packed, err := p.answer(&query).Pack(); err == nil {
			_, _ = socket.WriteTo(packed, from)
		}
	}
}

// answer gives an approved name a made-up IPv4 address, and says of any other name that it does not exist.
func (p *Proxy) answer(query *dns.Msg) *dns.Msg {
	question := query.Question[0]
	name := strings.ToLower(strings.TrimSuffix(question.Name, "."))
	reply := new(dns.Msg).SetReply(query)
	reply.RecursionAvailable = true
	if !p.config.Rights.allows(name, anyPort, time.Now()) {
		reply.Rcode = dns.RcodeNameError
		p.config.Decided(Decision{Destination: name, Refusal: notApproved(name + ":443")})
		return reply
	}
	if question.Qtype == dns.TypeA {
		header := dns.RR_Header{Name: question.Name, Rrtype: dns.TypeA, Class: dns.ClassINET, Ttl: dnsTTLSeconds}
		reply.Answer = []dns.RR{&dns.A{Hdr: header, A: p.addressOf(name).AsSlice()}}
	}
	return reply
}

// addressOf returns the address by which the proxy will know a name. Beyond maxNames, it is one that leads nowhere.
func (p *Proxy) addressOf(name string) netip.Addr {
	if name == "localhost" {
		return sandbox.Localhost
	}
	p.lock.Lock()
	defer p.lock.Unlock()
	if address, isKnown := p.addresses[name]; isKnown {
		return address
	}
	address := sandbox.AddressFor(name, p.isTaken)
	if len(p.addresses) < maxNames {
		p.addresses[name] = address
		p.names[address] = name
	}
	return address
}

// isTaken reports whether an address stands for a name already, or is approved as itself.
func (p *Proxy) isTaken(address netip.Addr) bool {
	return p.names[address] != "" || p.config.Rights.allows(address.String(), anyPort, time.Now())
}
