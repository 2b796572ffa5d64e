package native

import (
	"encoding/json"
	"errors"
	"io"
	"os"

	"golang.org/x/sys/unix"

	"vet.invalid/vet/dynamic/internal/box"
	"vet.invalid/vet/internal/sandbox"
)

// config is the first thing that the supervisor sends to init.
type config struct {
	Job  sandbox.Spec
	Mode box.Mode
	// OwnUser is set when init is root inside and the command runs as another user.
	OwnUser bool
	// InPlace is set when the namespaces are a container's.
	InPlace bool
}

// sendConfig is the supervisor's side of receiveConfig.
func (b *Box) sendConfig() error { return json.NewEncoder(b.channels[configFD].ours).Encode(b.config) }

func receiveConfig() (config, error) {
	var received config
	err := json.NewDecoder(os.NewFile(configFD, "config")).Decode(&received)
	return received, err
}

// operation says what a request asks of init.
type operation string

const (
	opLaunch operation = "launch"
	opSocket operation = "listen"
	opSignal operation = "signal"
	opClaim  operation = "claim"
)

type request struct {
	Op      operation
	Network string      `json:",omitempty"`
	Address string      `json:",omitempty"`
	Signal  unix.Signal `json:",omitempty"`
	All     bool        `json:",omitempty"` // the signal is for every process, and not only the command's first
}

type reply struct {
	Error  string `json:",omitempty"`
	Status int    // the command's exit status, on statusFD
}

// noFD stands where there is no descriptor.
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
	data := make([]byte, 16<<10)
	control := make([]byte, unix.CmsgSpace(4))
	n, controlLength, _, _, err := unix.Recvmsg(socket, data, control, unix.MSG_CMSG_CLOEXEC)
	switch {
	case errors.Is(err, unix.EINTR):
		return receive(socket, message)
	case err != nil:
		return noFD, err
	case n == 0:
		return noFD, io.EOF
	}
	return descriptorIn(control[:controlLength]), json.Unmarshal(data[:n], message)
}

// descriptorIn returns the one descriptor in a packet's control messages, or noFD.
func descriptorIn(control []byte) int {
	messages, err := unix.ParseSocketControlMessage(control)
	if err != nil || len(messages) != 1 {
		return noFD
	}
	fds, err := unix.ParseUnixRights(&messages[0])
	if err != nil || len(fds) != 1 {
		return noFD
	}
	return fds[0]
}

// sendReply answers the supervisor with an error, which may be nil, and a descriptor, which may be noFD.
func sendReply(failure error, fd int) error {
	var answer reply
	if failure != nil {
		answer.Error = failure.Error()
	}
	return send(requestFD, answer, fd)
}

// awaitReply is the supervisor's side of sendReply.
func awaitReply(socket int) (int, error) {
	var answer reply
	fd, err := receive(socket, &answer)
	if err != nil {
		return fd, err
	}
	if answer.Error != "" {
		return fd, errors.New(answer.Error)
	}
	return fd, nil
}
