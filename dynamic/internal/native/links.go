package native

import (
	"os"

	"golang.org/x/sys/unix"
)

// link is a channel between the supervisor and init.
type link struct{ ours, theirs *os.File }

func pipeOut() (link, error) {
	reader, writer, err := os.Pipe()
	return link{ours: reader, theirs: writer}, err
}

func pipeIn() (link, error) {
	l, err := pipeOut()
	return link{ours: l.theirs, theirs: l.ours}, err
}

func packets() (link, error) {
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return link{}, err
	}
	return link{os.NewFile(uintptr(fds[0]), "control"), os.NewFile(uintptr(fds[1]), "control")}, nil
}
