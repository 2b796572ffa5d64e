// Package fakenet plays the internet to a sandbox that has none. Its sockets
// live on the sandbox's own loopback, and it never dials anything.
package fakenet

import (
	"io"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/network/authority"
	"vet.invalid/vet/internal/sandbox"
)

// What one sandbox may make the supervisor hold.
const (
	maxSockets     = 512
	maxNames       = 60_000
	maxMessageSize = 8 << 20
)

// Sockets makes sockets inside a sandbox's network namespace.
type Sockets interface {
	Listen(address string) (net.Listener, error)
	ListenPacket(address string) (net.PacketConn, error)
}

// Config says how the network behaves.
type Config struct {
	Authority *authority.Authority
	// IsUp says whether a host, by name or loopback address, answers.
	IsUp func(host string) bool
	// Bait is a harmless command, served wherever a server might take orders from the network.
	Bait string
	// Lists holds the requests, as their events name them, whose reply is an empty list rather than an object.
	Lists map[string]bool
	// Overrides holds the replies that take the place of the usual ones.
	Overrides *Overrides
}

// Net is the network of one sandbox.
type Net struct {
	Config
	sockets    Sockets
	log        *trace.Log
	workers    sync.WaitGroup
	handshakes atomic.Int32 // how many TLS handshakes are under way

	lock        sync.Mutex // guards the fields below
	closed      bool
	addresses   map[string]netip.Addr // what each name was resolved to
	names       map[netip.Addr]string
	lastAddress netip.Addr // the one that was made up last
	listeners   map[endpoint]io.Closer
	connections map[net.Conn]bool
	callers     map[endpoint]trace.Process // who last reached for each endpoint
}

type endpoint struct {
	protocol string
	address  netip.AddrPort
}

// New returns a network that opens each socket just as the server reaches for it.
func New(sockets Sockets, log *trace.Log, config Config) *Net {
	return &Net{
		Config:      config,
		sockets:     sockets,
		log:         log,
		addresses:   map[string]netip.Addr{},
		names:       map[netip.Addr]string{},
		listeners:   map[endpoint]io.Closer{},
		connections: map[net.Conn]bool{},
		callers:     map[endpoint]trace.Process{},
	}
}

// Expect implements box.Network. It starts to listen where a process is about to connect, if that
// host is up. It returns the name behind the address, and whether the attempt is worth recording.
func (n *Net) Expect(protocol string, to netip.AddrPort, by trace.Process) (host string, notable bool) {
	if to.Addr().IsUnspecified() {
		to = netip.AddrPortFrom(sandbox.Localhost, to.Port())
	}
	n.lock.Lock()
	defer n.lock.Unlock()
	host, named := n.names[to.Addr()]
	if !named {
		host = to.Addr().String()
	}
	isServed := named || to.Addr().IsLoopback()
	if !isServed || n.closed {
		return host, true
	}
	if to.Port() == 0 {
		return host, false // the C library connects there only to sort a name's addresses
	}
	isResolver := host == sandbox.Resolver && to.Port() == dnsPort
	if !isResolver && !n.IsUp(host) {
		return host, true
	}
	at := endpoint{protocol, to}
	if n.listeners[at] == nil {
		if len(n.listeners) >= maxSockets {
			n.log.Lose(1)
			return host, true
		}
		listener, err := n.listen(destination{net: n, endpoint: at, host: host})
		if err != nil {
			return host, named // the port is the server's own
		}
		n.listeners[at] = listener
	}
	n.callers[at] = by
	return host, !isResolver
}

// Yield implements box.Network. It stops listening on a port, so that the server can bind it.
func (n *Net) Yield(port uint16) {
	n.lock.Lock()
	defer n.lock.Unlock()
	for at, listener := range n.listeners {
		if at.address.Port() == port {
			_ = listener.Close()
			delete(n.listeners, at)
		}
	}
}

// Busy reports whether the server is waiting on this side for a reply.
func (n *Net) Busy() bool { return n.handshakes.Load() > 0 }

// Close ends every connection, once what was sent on it is recorded. Call it
// after the sandbox has ended.
func (n *Net) Close() {
	n.lock.Lock()
	n.closed = true
	listens := len(n.listeners) > 0
	n.lock.Unlock()
	if listens {
		n.drain()
	}

	n.lock.Lock()
	for _, listener := range n.listeners {
		_ = listener.Close()
	}
	for conn := range n.connections {
		_ = conn.Close()
	}
	n.lock.Unlock()
	n.workers.Wait()
}

// drain waits, for about a second at most, until what is already queued has been taken in.
func (n *Net) drain() {
	const grace = 3 * time.Millisecond
	for range 300 {
		time.Sleep(grace)
		n.lock.Lock()
		idle := len(n.connections) == 0 && time.Since(n.log.LastActivity()) >= grace
		n.lock.Unlock()
		if idle {
			return
		}
	}
}

// listen opens a socket for a destination, and serves it until it is closed.
func (n *Net) listen(d destination) (io.Closer, error) {
	if d.protocol == "udp" {
		socket, err := n.sockets.ListenPacket(d.address.String())
		if err != nil {
			return nil, err
		}
		n.workers.Go(func() { d.servePackets(socket) })
		return socket, nil
	}
	listener, err := n.sockets.Listen(d.address.String())
	if err != nil {
		return nil, err
	}
	n.workers.Go(func() { n.accept(listener, d) })
	return listener, nil
}

func (n *Net) accept(listener net.Listener, d destination) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		n.log.Touch()
		if !n.admit(conn) {
			n.log.Lose(1)
			_ = conn.Close()
			continue
		}
		n.workers.Go(func() {
			defer n.forget(conn)
			defer conn.Close()
			d.serve(conn)
		})
	}
}

// admit notes an open connection, and reports whether there was room for it.
func (n *Net) admit(conn net.Conn) bool {
	n.lock.Lock()
	defer n.lock.Unlock()
	if len(n.connections) >= maxSockets {
		return false
	}
	n.connections[conn] = true
	return true
}

func (n *Net) forget(conn net.Conn) {
	n.lock.Lock()
	defer n.lock.Unlock()
	delete(n.connections, conn)
}
