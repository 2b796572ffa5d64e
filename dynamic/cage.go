package dynamic

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/netip"
	"path"
	"sync"
	"time"

	"vet.invalid/vet/dynamic/internal/box"
	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/sandbox"
)

// Cage is a sandbox in which an approved server does its real work.
type Cage struct {
	box      box.Box
	programs []string
	closing  sync.Once
}

// Guard watches over a Cage. Its methods are called while the server's own call waits.
type Guard interface {
	// Reach is told of each address that the server is about to connect or send to.
	Reach(protocol string, to netip.AddrPort)
	// Bind is told of each port that the server is about to take.
	Bind(port uint16)
	// Blocked is told of a program that may not be started, a file that may not be changed, or a refused system call.
	Blocked(kind, what string)
}

// NewCage creates a sandbox for an approved server. Its command does not run until Start.
func (s *Sandbox) NewCage(ctx context.Context, spec sandbox.Spec, journal sandbox.Journal) (*Cage, error) {
	mode := box.Mode{Guard: true, Writes: len(spec.Autorun.Folders) > 0}
	created, err := s.engine.Create(ctx, spec, mode, journal)
	if err != nil {
		return nil, err
	}
	return &Cage{box: created, programs: spec.Programs}, nil
}

// Start runs the command, and returns its input and output.
func (c *Cage) Start(guard Guard) (io.Writer, io.Reader, error) {
	log := trace.NewStream(func(event trace.Event) { c.reportIfBlocked(guard, event) })
	if err := c.box.Launch(box.Watch{Log: log, Network: guardedNetwork{guard: guard}}); err != nil {
		return nil, nil, fmt.Errorf("confine the server: %w", err)
	}
	stdin, stdout := c.box.Stdio()
	return stdin, stdout, nil
}

// reportIfBlocked tells the guard of an event, if that is something which the sandbox refuses.
func (c *Cage) reportIfBlocked(guard Guard, event trace.Event) {
	switch {
	case event.Kind == trace.Refused && event.Path != "":
		guard.Blocked("file", event.Path)
	case event.Kind == trace.Refused:
		guard.Blocked("system call", event.Detail)
	case event.Kind == trace.Exec && !event.Missing && !box.MayStart(c.programs, event.Path):
		guard.Blocked("program", path.Base(event.Path))
	}
}

// guardedNetwork implements box.Network by telling a Guard.
type guardedNetwork struct{ guard Guard }

func (g guardedNetwork) Expect(protocol string, to netip.AddrPort, _ trace.Process) (host string, notable bool) {
	g.guard.Reach(protocol, to)
	return "", false
}

func (g guardedNetwork) Yield(port uint16) { g.guard.Bind(port) }

// Listen takes, inside the sandbox, the connections that are made to an address.
func (c *Cage) Listen(address netip.AddrPort) (net.Listener, error) {
	if !sandbox.IsOwnAddress(address.Addr()) {
		_ = c.box.Claim(address.Addr().String()) // it may be claimed already, and Listen says if it is not
	}
	return c.box.Listen(address.String())
}

// ListenPacket is Listen for datagrams to a loopback address.
func (c *Cage) ListenPacket(address netip.AddrPort) (net.PacketConn, error) {
	return c.box.ListenPacket(address.String())
}

// Dial connects to a port of the server's own.
func (c *Cage) Dial(address string) (net.Conn, error) { return c.box.Dial(address) }

// Ended is closed once the server is gone.
func (c *Cage) Ended() <-chan struct{} { return c.box.Ended() }

// Close asks the server to stop, first by closing its input and then with a signal, and gives it half of grace after
// each. Then it destroys the sandbox. It returns how that ended, and the last part of the server's standard error.
func (c *Cage) Close(grace time.Duration) (sandbox.Ending, string) {
	c.closing.Do(func() {
		stdin, _ := c.box.Stdio()
		_ = stdin.Close()
		c.awaitEnd(grace / 2)
		c.box.Terminate()
		c.awaitEnd(grace / 2)
	})
	return c.box.Close(), c.box.Stderr()
}

func (c *Cage) awaitEnd(timeout time.Duration) {
	select {
	case <-c.box.Ended():
	case <-time.After(timeout):
	}
}
