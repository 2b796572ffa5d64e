// Package egress is a running server's only way out. Its sockets stand inside the sandbox at
// the very addresses that the server dials, so the server's HTTP client needs no proxy settings.
package egress

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/netip"
	"sync"
	"time"

	"vet.invalid/vet/internal/network/authority"
	"vet.invalid/vet/internal/sandbox"
)

// These limit what one sandbox can make the gateway hold.
const (
	maxNames       = 60_000
	maxListeners   = 1024
	maxConnections = 512
)

// firstEphemeralPort starts the range from which the kernel picks a port. Those are the server's own, though unknown.
const firstEphemeralPort = 32768

var errTooManyHosts = errors.New("it has reached too many hosts for one sandbox")

// Sockets makes sockets inside a sandbox's network namespace.
type Sockets interface {
	Listen(address netip.AddrPort) (net.Listener, error)
	ListenPacket(address netip.AddrPort) (net.PacketConn, error)
}

// Decision is what became of one attempt to reach something.
type Decision struct {
	Destination string
	Refusal     *Refusal // nil if it was allowed
	Problem     string   // why an attempt that was allowed did not work
	Unbound     string   // the credential whose stand-in the host refused, since it does not belong there
	// StayedInside is set for a port of this machine that is not approved. The attempt led no further than the
	// sandbox, and is no violation, since many programs try for a local service that they can do without.
	StayedInside bool
}

// Config is what one server may reach, and how.
type Config struct {
	Rights      Rights
	Outside     Outside
	Credentials []Credential
	PlainHTTP   []string // each HOST:PORT that may be sent a credential without TLS
	Authority   *authority.Authority
	Decided     func(Decision)
}

// Proxy serves one sandbox.
type Proxy struct {
	config    Config
	sockets   Sockets
	transport *http.Transport
	life      context.Context //nolint:containedctx // it ends every connection
	end       context.CancelFunc
	slots     chan struct{} // one is taken for each open connection

	lock      sync.Mutex
	addresses map[string]netip.Addr // the made-up address of each name that the server has looked up
	names     map[netip.Addr]string // the reverse of addresses
	listening map[endpoint]bool
	ownPorts  map[uint16]bool // the ports that the server listens on itself
}

// endpoint is a socket of the proxy inside the sandbox.
type endpoint struct {
	protocol string
	address  netip.AddrPort
}

// New returns a proxy that opens each socket just as the server reaches for it.
func New(sockets Sockets, config Config) *Proxy {
	life, end := context.WithCancel(context.Background())
	return &Proxy{
		config:    config,
		sockets:   sockets,
		transport: config.Outside.Transport(config.Rights),
		life:      life,
		end:       end,
		slots:     make(chan struct{}, maxConnections),
		addresses: map[string]netip.Addr{},
		names:     map[netip.Addr]string{},
		listening: map[endpoint]bool{},
		ownPorts:  map[uint16]bool{},
	}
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

// Reach starts to listen at an address that the server is about to dial, if it is approved.
// Otherwise nothing answers there, since the sandbox has no route to anywhere.
func (p *Proxy) Reach(protocol string, to netip.AddrPort) {
	p.lock.Lock()
	defer p.lock.Unlock()
	at := endpoint{protocol: protocol, address: to}
	if to.Port() == 0 || p.listening[at] {
		return // The C library connects to port 0 only to sort a name's addresses.
	}
	host, isNamed := p.names[to.Addr()]
	if !isNamed {
		host = to.Addr().String()
	}
	r := route{proxy: p, host: host, port: to.Port()}
	isAllowed := r.isAllowed(time.Now())
	isLocal := !isNamed && (to.Addr().IsLoopback() || to.Addr().IsUnspecified())
	switch {
	case r.String() == sandbox.Resolver+":53":
		p.listenForDNS(at)
	case isLocal && p.ownPorts[to.Port()]:
		// The server talks to itself.
	case isLocal && !isAllowed:
		if protocol == "tcp" && to.Port() < firstEphemeralPort {
			p.config.Decided(Decision{Destination: r.String(), StayedInside: true})
		}
	case protocol != "tcp":
		r.report(&Refusal{Reason: "only TCP is let out"})
	case !isAllowed:
		r.report(notApproved(r.String()))
	case len(p.listening) >= maxListeners:
		r.report(errTooManyHosts)
	default:
		p.listenFor(r, at)
	}
}

// listenFor must be called with the lock held.
func (p *Proxy) listenFor(r route, at endpoint) {
	listener, err := p.sockets.Listen(at.address)
	if err != nil {
		r.report(err)
		return
	}
	p.listening[at] = true
	closeWhenDone(p.life, listener)
	go p.accept(listener, r)
}

func (p *Proxy) accept(listener net.Listener, r route) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		p.slots <- struct{}{}
		go func() {
			defer func() { <-p.slots }()
			r.serve(conn)
		}()
	}
}

// closeWhenDone closes a socket once ctx ends, unless stop is called first.
func closeWhenDone(ctx context.Context, socket io.Closer) (stop func() bool) {
	return context.AfterFunc(ctx, func() { _ = socket.Close() })
}
