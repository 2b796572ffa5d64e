package workdir

import (
	"fmt"
	"net"
	"os"
)

// ListenIn makes a Unix socket that anyone who can reach its folder may use. It goes
// through a descriptor of the folder, since a socket's path may be only about 100 bytes long.
func ListenIn(dir, name, network string) (*net.UnixListener, error) {
	folder, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	shortPath := fmt.Sprintf("/proc/self/fd/%d/%s", folder.Fd(), name)
	listener, err := net.ListenUnix(network, &net.UnixAddr{Name: shortPath})
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false) // by then the descriptor in shortPath may be that of another folder
	return listener, os.Chmod(dir+"/"+name, 0o666)
}
