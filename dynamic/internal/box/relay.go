package box

import (
	"io"
	"net"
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
