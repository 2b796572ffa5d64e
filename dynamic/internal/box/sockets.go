package box

import (
	"fmt"
	"io"
	"net"
	"os"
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
