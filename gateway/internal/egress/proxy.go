// Package egress is a running server's only way out. Its sockets stand inside the sandbox at
// the very addresses that the server dials, so no client needs to know of it.
package egress

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/netip"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/miekg/dns"

	"vet.invalid/vet/internal/network/authority"
	"vet.invalid/vet/internal/sandbox"
)

// What one sandbox may make the gateway hold.
const (
	maxNames       = 60_000
	maxListeners   = 1024
	maxConnections = 512
)

// Sockets makes sockets inside a sandbox's network namespace.
type Sockets interface {
	Listen(address netip.AddrPort) (net.Listener, error)
	ListenPacket(address netip.AddrPort) (net.PacketConn, error)
}

// Decision is what became of one attempt to reach something. Refusal is nil if it was allowed.
type Decision struct {
	Destination string
	Refusal     *Refusal
	Problem     string // why one that was allowed did not work
}

// Config is what one server may reach, and how.
type Config struct {
	Rights      Rights
	Outside     Outside
	Credentials []Credential
	Authority   *authority.Authority
	Decided     func(Decision)
}

// Proxy serves one sandbox.
type Proxy struct {
	Config
	sockets   Sockets
	transport *http.Transport
	life      context.Context //nolint:containedctx // it ends every connection
	end       context.CancelFunc
	slots     chan struct{}

	lock      sync.Mutex
	addresses map[string]netip.Addr
	names     map[netip.Addr]string
	listeners map[string]io.Closer
	ownPorts  map[uint16]bool
}

// New returns a proxy that opens each socket just as the server reaches for it.
func New(sockets Sockets, config Config) *Proxy {
	p := &Proxy{
		Config: config, sockets: sockets, transport: config.Outside.Transport(config.Rights), slots: make(chan struct{}, maxConnections),
		addresses: map[string]netip.Addr{}, names: map[netip.Addr]string{}, listeners: map[string]io.Closer{}, ownPorts: map[uint16]bool{},
	}
	p.life, p.end = context.WithCancel(context.Background())
	return p
}

// Close ends every connection.
func (p *Proxy) Close() {
	p.end()
	p.transport.CloseIdleConnections()
}

// Bind notes a port that the server takes for itself.
func (p *Proxy) Bind(port uint16) {
	p.lock.Lock()
	defer p.lock.Unlock()
	p.ownPorts[port] = true
}

// Reach readies an answer at an address, if it is approved. Otherwise the sandbox has no route there.
func (p *Proxy) Reach(protocol string, to netip.AddrPort) {
	p.lock.Lock()
	defer p.lock.Unlock()
	host, named := p.names[to.Addr()]
	if !named {
		host = to.Addr().String()
	}
	key, destination := protocol+to.String(), net.JoinHostPort(host, strconv.Itoa(int(to.Port())))
	allowed := p.Rights.allows(host, to.Port(), time.Now())
	isLocal := !named && (to.Addr().IsLoopback() || to.Addr().IsUnspecified())
	switch {
	case to.Port() == 0 || p.listeners[key] != nil: // the C library connects to port 0 only to sort a name's addresses
	case destination == sandbox.Resolver+":53":
		if socket, err := p.sockets.ListenPacket(to); err == nil {
			p.keep(key, socket)
			go p.serveDNS(socket)
		}
	case isLocal && (p.ownPorts[to.Port()] || !allowed): // it leads no further than the sandbox
	case protocol != "tcp":
		p.Decided(Decision{Destination: destination, Refusal: &Refusal{Reason: "only TCP is let out"}})
	case !allowed:
		p.Decided(Decision{Destination: destination, Refusal: &Refusal{Reason: "it is not approved", Right: "network=" + destination}})
	case len(p.listeners) < maxListeners:
		if listener, err := p.sockets.Listen(to); err != nil {
			p.Decided(Decision{Destination: destination, Problem: err.Error()})
		} else {
			p.keep(key, listener)
			go p.accept(listener, route{p, host, to.Port()})
		}
	default:
		p.Decided(Decision{Destination: destination, Problem: "it has reached too many hosts for one sandbox"})
	}
}

func (p *Proxy) keep(key string, socket io.Closer) {
	p.listeners[key] = socket
	context.AfterFunc(p.life, func() { _ = socket.Close() })
}

func (p *Proxy) accept(listener net.Listener, to route) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		p.slots <- struct{}{}
		go func() {
			defer func() { <-p.slots }()
			defer conn.Close()
			ctx, cancel := to.untilExpiry()
			defer cancel()
			defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
			to.serve(ctx, conn)
		}()
	}
}

// serveDNS answers by itself, so that no name reaches a resolver before the server connects to it.
func (p *Proxy) serveDNS(socket net.PacketConn) {
	for buffer := make([]byte, 4096); ; {
		size, from, err := socket.ReadFrom(buffer)
		if err != nil {
			return
		}
		var query, answer dns.Msg
		if query.Unpack(buffer[:size]) != nil || len(query.Question) != 1 {
			continue
		}
		question := query.Question[0]
		name := strings.ToLower(strings.TrimSuffix(question.Name, "."))
		answer.SetReply(&query).RecursionAvailable = true
		if !p.Rights.allows(name, anyPort, time.Now()) {
			answer.Rcode = dns.RcodeNameError
			p.Decided(Decision{Destination: name, Refusal: &Refusal{Reason: "it is not approved", Right: "network=" + name + ":443"}})
		} else if question.Qtype == dns.TypeA {
			answer.Answer = []dns.RR{&dns.A{Hdr: dns.RR_Header{Name: question.Name, Rrtype: dns.TypeA, Class: dns.ClassINET, Ttl: 300}, A: p.addressOf(name).AsSlice()}}
		}
		if packed, err := answer.Pack(); err == nil {
			_, _ = socket.WriteTo(packed, from)
		}
	}
}

func (p *Proxy) addressOf(name string) netip.Addr {
	p.lock.Lock()
	defer p.lock.Unlock()
	address, known := p.addresses[name]
	if !known {
		if address = sandbox.NamedAddress(len(p.addresses)); len(p.addresses) < maxNames {
			p.addresses[name], p.names[address] = address, name
		}
	}
	return address
}
