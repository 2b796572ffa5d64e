// Package agent carries box.Box across a wall. Serve runs behind it, and Connect gives the host its end.
// The host trusts nothing that it reads: every message is bounded, and every request has a deadline.
package agent

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/netip"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/yamux"

	"vet.invalid/vet/dynamic/internal/box"
	"vet.invalid/vet/dynamic/internal/recorder"
	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/sandbox"
)

const maxMessage = 16 << 20

type operation string

// Each of these opens a stream.
const (
	opControl operation = "control"
	// opReachIn is apart from opControl, since a paused call may wait for a socket while the control stream waits for that call.
	opReachIn operation = "reach in"
	opReports operation = "reports"
	opStdio   operation = "stdio"
	opAccept  operation = "accept"
	opDial    operation = "dial"
	opPackets operation = "packets"
)

// These are asked over the first two of those.
const (
	opLaunch    operation = "launch"
	opEnter     operation = "enter"
	opSkip      operation = "skip"
	opProcesses operation = "processes"
	opBusy      operation = "busy"
	opTerminate operation = "terminate"
	opKill      operation = "kill"
	opDestroy   operation = "destroy"
	opPlant     operation = "plant"
	opPlantLink operation = "link"
	opRead      operation = "read"
	opFind      operation = "find"
	opListen    operation = "listen"
	opUnlisten  operation = "unlisten"
	opClaim     operation = "claim"
)

type request struct {
	Op      operation
	Spec    *sandbox.Spec `json:",omitempty"`
	Mode    box.Mode      `json:",omitzero"`
	Moment  trace.Moment  `json:",omitzero"`
	Time    time.Duration `json:",omitempty"`
	Address string        `json:",omitempty"`
	Paths   []string      `json:",omitempty"`
	Data    []byte        `json:",omitempty"`
}

type reply struct {
	Error     string           `json:",omitempty"`
	Reports   int64            // how many have been sent so far
	Kernel    string           `json:",omitempty"`
	Busy      bool             `json:",omitempty"`
	Active    bool             `json:",omitempty"` // since the last time of asking
	Lost      int              `json:",omitempty"`
	Processes []box.Process    `json:",omitempty"`
	Places    []recorder.Place `json:",omitempty"`
	Data      []byte           `json:",omitempty"`
	Ending    sandbox.Ending   `json:",omitzero"`
}

// report is something that happened inside. Expect and Yield wait for an answer.
type report struct {
	Event  *trace.Event    `json:",omitempty"`
	Ending *sandbox.Ending `json:",omitempty"`
	Expect *destination    `json:",omitempty"`
	Yield  *uint16         `json:",omitempty"`
}

type destination struct {
	Protocol string
	To       netip.AddrPort
	By       trace.Process
}

type answer struct {
	Host    string
	Notable bool
}

type datagram struct {
	Peer netip.AddrPort
	Data []byte
}

func multiplexing() *yamux.Config {
	config := yamux.DefaultConfig()
	config.EnableKeepAlive, config.LogOutput, config.ConnectionWriteTimeout = false, io.Discard, 5*time.Minute
	config.StreamCloseTimeout = 0 // a command's input may be closed long before its output
	return config
}

// stream carries messages, and perhaps afterwards plain bytes.
type stream struct {
	net.Conn
	reader           *bufio.Reader
	reading, writing sync.Mutex
	closed           atomic.Bool
}

func newStream(conn net.Conn) *stream {
	s := &stream{Conn: conn}
	s.reader = bufio.NewReader(unbuffered{s})
	return s
}

type unbuffered struct{ *stream }

func (u unbuffered) Read(data []byte) (int, error) {
	u.reading.Lock()
	defer u.reading.Unlock()
	if u.closed.Load() {
		return 0, net.ErrClosed
	}
	n, err := u.Conn.Read(data)
	if errors.Is(err, yamux.ErrTimeout) {
		err = os.ErrDeadlineExceeded // as from any other connection
	}
	return n, err
}

func (s *stream) Read(data []byte) (int, error) { return s.reader.Read(data) }

// CloseWrite is all that yamux does on a Close.
func (s *stream) CloseWrite() error { return s.Conn.Close() }

// Close throws away whatever more the other end sends, or that would wait for ever.
func (s *stream) Close() error {
	if s.closed.Swap(true) {
		return nil
	}
	err := errors.Join(s.SetDeadline(time.Unix(1, 0)), s.Conn.Close())
	go func() {
		s.reading.Lock() // once the deadline has ended a read in progress
		_ = s.SetReadDeadline(time.Time{})
		s.reading.Unlock()
		_, _ = io.Copy(io.Discard, s.Conn)
	}()
	return err
}

func (s *stream) send(message any) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	return json.NewEncoder(s.Conn).Encode(message)
}

func (s *stream) receive(message any) error {
	var line bytes.Buffer
	for line.Len() < maxMessage {
		part, err := s.reader.ReadSlice('\n')
		if line.Write(part); err == nil {
			return json.Unmarshal(line.Bytes(), message)
		} else if !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
	}
	return errors.New("a message from the sandbox is too long")
}

func (r reply) failure() error {
	if r.Error != "" {
		return errors.New(r.Error)
	}
	return nil
}

func replyFor(err error) reply {
	if err != nil {
		return reply{Error: err.Error()}
	}
	return reply{}
}
