package native

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// The kinds of socket that a keeper makes on request.
const (
	networkTCP  = "tcp"
	networkUDP  = "udp"
	networkDial = "dial"
)

// Listen implements box.Sockets.
func (b *Box) Listen(address string) (net.Listener, error) {
	return socketInside(b, networkTCP, address, net.FileListener)
}

// Claim implements box.Sockets.
func (b *Box) Claim(address string) error {
	_, err := b.keeper.ask(request{Op: opClaim, Address: address})
	return err
}

// ListenPacket implements box.Sockets.
func (b *Box) ListenPacket(address string) (net.PacketConn, error) {
	return socketInside(b, networkUDP, address, net.FilePacketConn)
}

// Dial implements box.Sockets.
func (b *Box) Dial(address string) (net.Conn, error) {
	return socketInside(b, networkDial, address, net.FileConn)
}

func socketInside[Socket any](b *Box, network, address string, adopt func(*os.File) (Socket, error)) (socket Socket, err error) {
	fd, err := b.keeper.ask(request{Op: opListen, Network: network, Address: address})
	if err != nil {
		return socket, err
	}
	file := os.NewFile(uintptr(fd), address)
	defer file.Close()
	return adopt(file)
}

// openSocket makes a socket in this network namespace, and returns a descriptor that the caller owns.
func openSocket(network, address string) (fd int, err error) {
	var socket io.Closer
	switch network {
	case networkUDP:
		socket, err = net.ListenPacket("udp", address)
	case networkDial:
		socket, err = net.Dial("tcp", address)
	default:
		var listenConfig net.ListenConfig
		listenConfig.SetMultipathTCP(false)
		socket, err = listenConfig.Listen(context.Background(), "tcp", address)
	}
	if err != nil {
		return noFD, err
	}
	defer socket.Close()
	raw, err := socket.(syscall.Conn).SyscallConn()
	if err != nil {
		return noFD, err
	}
	closed := raw.Control(func(original uintptr) { fd, err = unix.FcntlInt(original, unix.F_DUPFD_CLOEXEC, 0) })
	return fd, errors.Join(closed, err)
}
