package native

import (
	"errors"
	"fmt"
	"net/netip"
	"os"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// SetUpNetwork is the first step of a container that holds a server, and the only one that has capabilities. It takes
// the addresses that names resolve to, gives up every privilege, and starts this program again with other arguments.
// The arguments are "USER:GROUP", any literal addresses to take as well, and then those.
// It returns only if it fails.
func SetUpNetwork(args []string) error {
	if os.Getpid() != 1 || len(args) < 2 {
		return errors.New("this is not a container's first process")
	}
	var user, group int
	if _, err := fmt.Sscanf(args[0], "%d:%d", &user, &group); err != nil {
		return fmt.Errorf("read the user %q: %w", args[0], err)
	}
	literals, role := cutAddresses(args[1:])
	if err := takeAddresses(literals); err != nil {
		return fmt.Errorf("set up the network: %w", err)
	}
	runtime.LockOSThread() // capabilities are a thread's own, and the exec keeps only this thread
	if err := becomeUnprivileged(user, group); err != nil {
		return fmt.Errorf("give up privileges: %w", err)
	}
	return syscall.Exec(os.Args[0], append([]string{os.Args[0]}, role...), os.Environ())
}

// cutAddresses returns the IP addresses with which some arguments start, and the rest.
func cutAddresses(args []string) (addresses []netip.Addr, rest []string) {
	for i, arg := range args {
		address, err := netip.ParseAddr(arg)
		if err != nil {
			return addresses, args[i:]
		}
		addresses = append(addresses, address)
	}
	return addresses, nil
}

// becomeUnprivileged changes user, and leaves this thread no capability, even if that user is root.
func becomeUnprivileged(user, group int) error {
	if err := emptyBoundingSet(); err != nil {
		return err
	}
	if err := syscall.Setgroups(nil); err != nil {
		return err
	}
	if err := syscall.Setresgid(group, group, group); err != nil {
		return err
	}
	if err := syscall.Setresuid(user, user, user); err != nil {
		return err
	}
	var none [2]unix.CapUserData
	return unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0])
}
