package box

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"

	"golang.org/x/sys/unix"
)

// Relay joins each connection to a Unix socket of the host, until the listener is closed.
func Relay(listener net.Listener, socket string) {
	for {
		inner, err := listener.Accept()
		if err != nil {
			return
		}
		go relay(inner, socket)
	}
}

func relay(inner net.Conn, socket string) {
	defer inner.Close()
	outer, err := net.Dial("unix", socket)
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(outer, inner)
		_ = outer.Close()
	}()
	_, _ = io.Copy(inner, outer)
}

// ListenIn makes a Unix socket that anyone who can reach its folder may use. It goes
// through a descriptor of the folder, since a socket's path may be only about 100 bytes long.
func ListenIn(dir, name, network string) (*net.UnixListener, error) {
	folder, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	listener, err := net.ListenUnix(network, &net.UnixAddr{Name: fmt.Sprintf("/proc/self/fd/%d/%s", folder.Fd(), name)})
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false)
	return listener, os.Chmod(dir+"/"+name, 0o666)
}

// SocketPair returns a connection, and its other end for a child to inherit.
func SocketPair() (ours *net.UnixConn, theirs *os.File, err error) {
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, err
	}
	file, theirs := os.NewFile(uintptr(fds[0]), "socket"), os.NewFile(uintptr(fds[1]), "socket")
	defer file.Close()
	conn, err := net.FileConn(file)
	if err != nil {
		return nil, nil, errors.Join(err, theirs.Close())
	}
	return conn.(*net.UnixConn), theirs, nil
}
