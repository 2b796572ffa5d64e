package native

import (
	"errors"
	"io/fs"
	"net"
	"os"
	"path"
	"strings"
)

// The kinds of socket that init makes on request.
const (
	networkTCP  = "tcp"
	networkUDP  = "udp"
	networkDial = "dial"
)

// Listen listens on a TCP address inside the sandbox's network namespace.
func (b *Box) Listen(address string) (net.Listener, error) {
	return socketInside(b, networkTCP, address, net.FileListener)
}

// Claim makes an IPv4 address the sandbox's own, so that Listen can take what is sent to it.
func (b *Box) Claim(address string) error {
	_, err := b.ask(request{Op: opClaim, Address: address})
	return err
}

// ListenPacket listens on a UDP address inside the sandbox's network namespace.
func (b *Box) ListenPacket(address string) (net.PacketConn, error) {
	return socketInside(b, networkUDP, address, net.FilePacketConn)
}

// Dial connects to a TCP address inside the sandbox's network namespace.
func (b *Box) Dial(address string) (net.Conn, error) {
	return socketInside(b, networkDial, address, net.FileConn)
}

func socketInside[Socket any](b *Box, network, address string, adopt func(*os.File) (Socket, error)) (socket Socket, err error) {
	fd, err := b.ask(request{Op: opListen, Network: network, Address: address})
	if err != nil {
		return socket, err
	}
	file := os.NewFile(uintptr(fd), address)
	defer file.Close()
	return adopt(file)
}

// RootFD is a descriptor of the sandbox's root, valid until Close.
func (b *Box) RootFD() int { return b.rootFD }

// Root is the sandbox's file system. No link in it can lead to the host's.
func (b *Box) Root() *os.Root { return b.root }

// Plant puts a file in scratch space, in place of whatever is there.
func (b *Box) Plant(file string, content []byte) error {
	return b.plant(file, func(name string) error {
		// Exclusive, so that a FIFO put here in the meantime cannot block the supervisor.
		out, err := b.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return err
		}
		_, err = out.Write(content)
		return errors.Join(err, out.Close())
	})
}

// PlantLink puts a symbolic link in scratch space.
func (b *Box) PlantLink(file, target string) error {
	return b.plant(file, func(name string) error { return b.root.Symlink(target, name) })
}

func (b *Box) plant(file string, create func(name string) error) error {
	name := strings.TrimPrefix(file, "/")
	if err := b.makeFolder(path.Dir(name)); err != nil {
		return err
	}
	if err := b.root.RemoveAll(name); err != nil {
		return err
	}
	if err := create(name); err != nil {
		return err
	}
	return b.giveToCommand(name)
}

func (b *Box) makeFolder(name string) error {
	if _, err := b.root.Stat(name); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := b.makeFolder(path.Dir(name)); err != nil {
		return err
	}
	return errors.Join(b.root.Mkdir(name, 0o755), b.giveToCommand(name))
}

func (b *Box) giveToCommand(name string) error {
	if !b.ownUser {
		return nil
	}
	return b.root.Lchown(name, spareID, spareID)
}
