package native

import (
	"encoding/json"
	"errors"
	"io"

	"golang.org/x/sys/unix"

	"vet.invalid/vet/dynamic/internal/box"
	"vet.invalid/vet/internal/sandbox"
)

// initName is the argv[0] under which this program becomes a sandbox's init.
// It says nothing of vet, should a server get to see it.
const initName = "/sbin/init --container"

// starterName is the argv[0] under which it becomes the command, in a container.
const starterName = "/sbin/init --exec"

// The descriptors that init inherits, after the command's own three.
const (
	configFD = 3 + iota
	requestFD
	statusFD
	programFD
)

type config struct {
	Job  sandbox.Spec
	Mode box.Mode
	// OwnUser is set when init is root inside and the command runs as another user.
	OwnUser bool
	// InPlace is set when the namespaces are a container's.
	InPlace bool
}

type operation string

const (
	opLaunch operation = "launch"
	opListen operation = "listen"
	opSignal operation = "signal"
	opClaim  operation = "claim"
)

type request struct {
	Op      operation
	Network string      `json:",omitempty"`
	Address string      `json:",omitempty"`
	Signal  unix.Signal `json:",omitempty"`
	All     bool        `json:",omitempty"`
}

type reply struct {
	Error  string `json:",omitempty"`
	Status int
}

const noFD = -1

// send writes one packet, with a descriptor unless fd is noFD.
func send(socket int, message any, fd int) error {
	data, err := json.Marshal(message)
	if err != nil {
		return err
	}
	var rights []byte
	if fd != noFD {
		rights = unix.UnixRights(fd)
	}
	for {
		if err := unix.Sendmsg(socket, data, rights, nil, unix.MSG_NOSIGNAL); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

// receive reads one packet, and returns the descriptor that came with it or noFD.
func receive(socket int, message any) (int, error) {
	data, control := make([]byte, 16<<10), make([]byte, unix.CmsgSpace(4))
	n, controlLength, _, _, err := unix.Recvmsg(socket, data, control, unix.MSG_CMSG_CLOEXEC)
	switch {
	case errors.Is(err, unix.EINTR):
		return receive(socket, message)
	case err != nil:
		return noFD, err
	case n == 0:
		return noFD, io.EOF
	}
	fd := noFD
	if messages, err := unix.ParseSocketControlMessage(control[:controlLength]); err == nil && len(messages) == 1 {
		if fds, err := unix.ParseUnixRights(&messages[0]); err == nil && len(fds) == 1 {
			fd = fds[0]
		}
	}
	return fd, json.Unmarshal(data[:n], message)
}

func awaitReply(socket int) (int, error) {
	var answer reply
	fd, err := receive(socket, &answer)
	if err == nil && answer.Error != "" {
		err = errors.New(answer.Error)
	}
	return fd, err
}

func replyFor(err error) reply {
	if err != nil {
		return reply{Error: err.Error()}
	}
	return reply{}
}
