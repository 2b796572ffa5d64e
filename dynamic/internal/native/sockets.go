package native

import (
	"context"
	"io"
	"net"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// The kinds of socket that init makes on request.
const (
	networkTCP  = "tcp" // a listener
	networkUDP  = "udp"
	networkDial = "dial" // a TCP connection
)

// Listen implements box.Sockets.
func (b *Box) Listen(address string) (net.Listener, error) {
	file, err := b.socketInside(networkTCP, address)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return net.FileListener(file)
}

// ListenPacket implements box.Sockets.
func (b *Box) ListenPacket(address string) (net.PacketConn, error) {
	file, err := b.socketInside(networkUDP, address)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return net.FilePacketConn(file)
}

// Dial implements box.Sockets.
func (b *Box) Dial(address string) (net.Conn, error) {
	file, err := b.socketInside(networkDial, address)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return net.FileConn(file)
}

// Claim implements box.Sockets.
func (b *Box) Claim(address string) error {
	_, err := b.init.ask(request{Op: opClaim, Address: address})
	return err
}

// socketInside has init make a socket. That stays on the sandbox's network, whichever process holds it.
func (b *Box) socketInside(network, address string) (*os.File, error) {
	fd, err := b.init.ask(request{Op: opSocket, Network: network, Address: address})
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), address), nil
}

// openSocket makes a socket in this network namespace, and returns a descriptor that the caller owns.
func openSocket(network, address string) (int, error) {
	socket, err := newSocket(network, address)
	if err != nil {
		return noFD, err
	}
	defer socket.Close()
	conn, err := socket.(syscall.Conn).SyscallConn()
	if err != nil {
		return noFD, err
	}
	return withDescriptor(conn, func(original int) (int, error) {
		return unix.FcntlInt(uintptr(original), unix.F_DUPFD_CLOEXEC, 0)
	})
}

func newSocket(network, address string) (io.Closer, error) {
	switch network {
	case networkUDP:
		return net.ListenPacket("udp", address)
	case networkDial:
		return net.Dial("tcp", address)
	default:
		var listenConfig net.ListenConfig
		listenConfig.SetMultipathTCP(false)
		return listenConfig.Listen(context.Background(), "tcp", address)
	}
}

// withDescriptor calls use with conn's descriptor, which cannot be closed and given to another file meanwhile.
// It returns the descriptor that use made.
func withDescriptor(conn syscall.RawConn, use func(fd int) (int, error)) (int, error) {
	var made int
	var useErr error
	if err := conn.Control(func(fd uintptr) { made, useErr = use(int(fd)) }); err != nil {
		return noFD, err
	}
	return made, useErr
}
