package native

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"vet.invalid/vet/dynamic/internal/box"
)

// The descriptors that init inherits. The first three become the command's.
const (
	stdinFD = iota
	stdoutFD
	stderrFD
	configFD  // brings the config, as JSON
	requestFD // brings requests, and takes their replies
	statusFD  // takes the command's exit status
	programFD // is init's own program, and not a channel
)

// channel is a pipe or a pair of sockets. The supervisor keeps ours, and init gets theirs.
type channel struct{ ours, theirs *os.File }

// channels are indexed by the descriptor under which init gets each.
type channels [statusFD + 1]channel

// open makes every channel. With ownUser the command's own three go to that user, or it could not open /dev/stdout.
func (c *channels) open(ownUser bool) error {
	for fd := range c {
		var err error
		if c[fd], err = newChannel(fd); err != nil {
			return err
		}
		if ownUser && fd <= stderrFD {
			if err := c[fd].theirs.Chown(box.SpareID, box.SpareID); err != nil {
				return err
			}
		}
	}
	return nil
}

func newChannel(fd int) (channel, error) {
	switch fd {
	case stdinFD, configFD:
		reader, writer, err := os.Pipe()
		return channel{ours: writer, theirs: reader}, err
	case stdoutFD, stderrFD:
		reader, writer, err := os.Pipe()
		return channel{ours: reader, theirs: writer}, err
	default:
		return newPacketChannel()
	}
}

func newPacketChannel() (channel, error) {
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return channel{}, err
	}
	return channel{ours: os.NewFile(uintptr(fds[0]), "control"), theirs: os.NewFile(uintptr(fds[1]), "control")}, nil
}

func (c *channels) closeTheirs() {
	for _, each := range c {
		_ = each.theirs.Close()
	}
}

func (c *channels) closeOurs() {
	for _, each := range c {
		_ = each.ours.Close()
	}
}

// fdPath returns the path under which this process can open one of its descriptors again.
func fdPath(fd int) string { return fmt.Sprintf("/proc/self/fd/%d", fd) }
