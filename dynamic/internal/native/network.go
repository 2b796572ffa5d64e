package native

import (
	"net"

	"golang.org/x/sys/unix"

	"vet.invalid/vet/dynamic/internal/box"
	"vet.invalid/vet/internal/sandbox"
)

func setHostName() error {
	if err := unix.Sethostname([]byte(sandbox.Hostname)); err != nil {
		return err
	}
	return unix.Setdomainname(nil)
}

func raiseLoopback() error {
	setting, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	setting.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK | unix.IFF_RUNNING)
	return configureInterface(unix.SIOCSIFFLAGS, setting)
}

// addAddress gives an IPv4 address to an alias of the loopback device, such as "lo:1".
func addAddress(alias, address string) error {
	setting, err := unix.NewIfreq(alias)
	if err != nil {
		return err
	}
	if err := setting.SetInet4Addr(net.ParseIP(address).To4()); err != nil {
		return err
	}
	return configureInterface(unix.SIOCSIFADDR, setting)
}

// configureInterface makes one of the ioctls of netdevice(7), which need some socket to be made on.
func configureInterface(ioctl uint, setting *unix.Ifreq) error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	return unix.IoctlIfreq(socket, ioctl, setting)
}

// startRelay joins a loopback port to a Unix socket on the host, because
// package managers speak only TCP. The socket itself stays out of the job's sight.
func startRelay(socketPath string) error {
	socket, err := unix.Open(socketPath, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp4", sandbox.RelayAddress)
	if err != nil {
		return err
	}
	go box.Relay(listener, fdPath(socket))
	return nil
}
