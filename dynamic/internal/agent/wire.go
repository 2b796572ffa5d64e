// Package agent controls a sandbox that is inside a container, a virtual machine or another process. The agent runs
// Serve in there, and Connect gives the host a box.Box that sends each call to it.
//
// The host trusts nothing that it reads: every message is bounded, and every request has a deadline.
package agent

import (
	"errors"
	"net/netip"
	"time"

	"vet.invalid/vet/dynamic/internal/box"
	"vet.invalid/vet/dynamic/internal/recorder"
	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/sandbox"
)

// operation says what a request asks for.
type operation string

// Each of these is the first request of a stream, and says what the stream is for.
const (
	opControl operation = "control"
	// opResources is for requests about files and sockets. It is apart from opControl, since a paused call may wait
	// for a socket while the control stream waits for that call.
	opResources operation = "reach in"
	opReports   operation = "reports"
	opStdio     operation = "stdio"
	opAccept    operation = "accept"
	opDial      operation = "dial"
	opPackets   operation = "packets"
)

// These are asked on the control stream.
const (
	opLaunch    operation = "launch"
	opEnter     operation = "enter"
	opSkip      operation = "skip"
	opProcesses operation = "processes"
	opBusy      operation = "busy"
	opTerminate operation = "terminate"
	opKill      operation = "kill"
	opDestroy   operation = "destroy"
)

// These are asked on the resources stream.
const (
	opPlant     operation = "plant"
	opPlantLink operation = "link"
	opRead      operation = "read"
	opFind      operation = "find"
	opListen    operation = "listen"
	opUnlisten  operation = "unlisten"
	opClaim     operation = "claim"
)

// request goes from the host to the agent.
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

// reply is the agent's answer to a request.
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

// replyFor returns a reply that carries err, which may be nil.
func replyFor(err error) reply {
	if err != nil {
		return reply{Error: err.Error()}
	}
	return reply{}
}

// failure returns the error that the reply carries, or nil.
func (r reply) failure() error {
	if r.Error != "" {
		return errors.New(r.Error)
	}
	return nil
}

// report tells the host of something that happened inside.
type report struct {
	Event  *trace.Event    `json:",omitempty"`
	Ending *sandbox.Ending `json:",omitempty"`
	Expect *destination    `json:",omitempty"`
	Yield  *uint16         `json:",omitempty"`

	Awaited bool `json:",omitempty"` // the agent waits for a networkAnswer
}

// destination holds the arguments of box.Network's Expect.
type destination struct {
	Protocol string
	To       netip.AddrPort
	By       trace.Process
}

// networkAnswer holds the results of box.Network's Expect. After any other report it is empty.
type networkAnswer struct {
	Host    string
	Notable bool
}

// datagram is one UDP packet, in either direction.
type datagram struct {
	Peer netip.AddrPort
	Data []byte
}
