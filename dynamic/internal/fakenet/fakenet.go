// Package fakenet plays the internet to a sandbox that has none. Its sockets
// live on the sandbox's own loopback, and it never dials anything.
package fakenet

import (
	"bytes"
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
	// Answers says whether a host, by name or loopback address, is up.
	Answers func(host string) bool
	// Bait is a harmless command, served wherever a server might take orders from the network.
	Bait string
	// Lists holds the requests, as their events name them, whose reply is an empty list rather than an object.
	Lists map[string]bool
}

// Net is the network of one sandbox.
type Net struct {
	Config
	sockets Sockets
	log     *trace.Log
	workers sync.WaitGroup
	pending atomic.Int32

	lock      sync.Mutex
	closed    bool
	addresses map[string]netip.Addr
	names     map[netip.Addr]string
	ours      map[endpoint]io.Closer
	open      map[io.Closer]bool
	callers   map[endpoint]trace.Process
}

type endpoint struct {
	protocol string
	address  netip.AddrPort
}

// New returns a network that opens each socket just as the server reaches for it.
func New(sockets Sockets, log *trace.Log, config Config) *Net {
	return &Net{
		Config: config, sockets: sockets, log: log, addresses: map[string]netip.Addr{}, names: map[netip.Addr]string{},
		ours: map[endpoint]io.Closer{}, open: map[io.Closer]bool{}, callers: map[endpoint]trace.Process{},
	}
}

// Expect implements box.Network.
func (n *Net) Expect(protocol string, to netip.AddrPort, by trace.Process) (host string, notable bool) {
	if to.Addr().IsUnspecified() {
		to = netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), to.Port())
	}
	n.lock.Lock()
	defer n.lock.Unlock()
	host, named := n.names[to.Addr()]
	if !named {
		host = to.Addr().String()
	}
	if !to.Addr().IsLoopback() || n.closed {
		return host, true
	}
	// The C library connects to port 0 only to sort a name's addresses.
	isResolver := host == sandbox.Resolver && to.Port() == dnsPort
	if to.Port() == 0 || !isResolver && !n.Answers(host) {
		return host, to.Port() != 0
	}
	at := endpoint{protocol, to}
	if n.ours[at] == nil {
		if len(n.ours) >= maxSockets {
			n.log.Lose(1)
			return host, true
		}
		if err := n.listen(at, host); err != nil {
			return host, named // the port is the server's own
		}
	}
	n.callers[at] = by
	return host, !isResolver
}

// Yield implements box.Network.
func (n *Net) Yield(port uint16) {
	n.lock.Lock()
	defer n.lock.Unlock()
	for at, socket := range n.ours {
		if at.address.Port() == port {
			_ = socket.Close()
			delete(n.ours, at)
		}
	}
}

// Busy reports whether the server is waiting on this side for a reply.
func (n *Net) Busy() bool { return n.pending.Load() > 0 }

// Close ends every connection, once what was sent on it is recorded. Call it
// after the sandbox has ended.
func (n *Net) Close() {
	const grace = 3 * time.Millisecond // to take in what is already queued
	n.lock.Lock()
	n.closed = true
	idle := len(n.ours) == 0
	n.lock.Unlock()
	for waited := 0; !idle && waited < 300; waited++ {
		time.Sleep(grace)
		n.lock.Lock()
		idle = len(n.open) == 0 && time.Since(n.log.LastActivity()) >= grace
		n.lock.Unlock()
	}
	n.lock.Lock()
	for _, socket := range n.ours {
		_ = socket.Close()
	}
	for conn := range n.open {
		_ = conn.Close()
	}
	n.lock.Unlock()
	n.workers.Wait()
}

func (n *Net) listen(at endpoint, host string) error {
	if at.protocol == "udp" {
		socket, err := n.sockets.ListenPacket(at.address.String())
		if err == nil {
			n.ours[at] = socket
			n.workers.Go(func() { n.servePackets(socket, destination{n, at, host}) })
		}
		return err
	}
	listener, err := n.sockets.Listen(at.address.String())
	if err == nil {
		n.ours[at] = listener
		n.workers.Go(func() { n.accept(listener, destination{n, at, host}) })
	}
	return err
}

func (n *Net) accept(listener net.Listener, to destination) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		n.log.Touch()
		if !n.track(conn, true) {
			n.log.Lose(1)
			_ = conn.Close()
			continue
		}
		n.workers.Go(func() {
			defer n.track(conn, false)
			defer conn.Close()
			to.serve(conn, "")
		})
	}
}

func (n *Net) track(conn net.Conn, open bool) bool {
	n.lock.Lock()
	defer n.lock.Unlock()
	if delete(n.open, conn); open && len(n.open) < maxSockets {
		n.open[conn] = true
	}
	return n.open[conn]
}

// destination is a host and port as the server named them.
type destination struct {
	net *Net
	endpoint
	host string
}

func (d destination) record(event trace.Event) {
	d.net.lock.Lock()
	event.Process = d.net.callers[d.endpoint]
	d.net.lock.Unlock()
	if event.Host == "" {
		event.Host, event.Port = d.host, int(d.address.Port())
	}
	d.net.log.Add(event)
}

func (d destination) recordSent(protocol, detail string, data []byte) {
	if len(data) > 0 {
		d.record(trace.Event{Kind: trace.Send, Protocol: protocol, Detail: detail, Data: bytes.Clone(data)})
	}
}

func (n *Net) servePackets(socket net.PacketConn, to destination) {
	buffer := make([]byte, 64<<10)
	for {
		size, from, err := socket.ReadFrom(buffer)
		if err != nil {
			return
		}
		if to.address.Port() == dnsPort {
			if answer := to.answerDNS(buffer[:size]); answer != nil {
				_, _ = socket.WriteTo(answer, from)
				continue
			}
		}
		to.recordSent("udp", "", buffer[:size])
	}
}
