package dynamic

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/netip"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"vet.invalid/vet/dynamic/internal/native"
	"vet.invalid/vet/dynamic/internal/recorder"
	"vet.invalid/vet/dynamic/internal/syscalls"
	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/sandbox"
)

// Cage is a sandbox in which an approved server does its real work.
type Cage struct {
	box      *native.Box
	recorder *recorder.Recorder
	closing  sync.Once
}

// Guard watches over a Cage. Its methods are called while the server's own call waits.
type Guard interface {
	// Reach is told of each address that the server is about to connect or send to.
	Reach(protocol string, to netip.AddrPort)
	// Bind is told of each port that the server is about to take.
	Bind(port uint16)
	// Blocked is told of a program that may not be started, or a system call that is refused.
	Blocked(kind, what string)
}

// NewCage puts up a sandbox. Its command does not run until Start.
func NewCage(ctx context.Context, spec sandbox.Spec, journal sandbox.Journal) (*Cage, error) {
	box, err := native.Create(ctx, spec, syscalls.Mode{Guard: true}, journal)
	if err != nil {
		return nil, err
	}
	return &Cage{box: box}, nil
}

// Start runs the command, and returns its input and output.
func (c *Cage) Start(guard Guard) (io.Writer, io.Reader, error) {
	listener, err := c.box.Launch()
	if err != nil {
		return nil, nil, fmt.Errorf("confine the server: %w", err)
	}
	log := trace.NewStream(func(event trace.Event) {
		if event.Kind == trace.Refused {
			guard.Blocked("system call", event.Detail)
		} else if event.Kind == trace.Exec && !event.Missing && !mayStart(c.box.Programs(), event) {
			guard.Blocked("program", path.Base(event.Path))
		}
	})
	c.recorder = recorder.Start(listener, c.box.RootFD(), log, guarded{guard}, nil)
	return c.box.Stdin, c.box.Stdout, nil
}

// mayStart only words the report; Landlock does the refusing.
func mayStart(programs []string, event trace.Event) bool {
	return programs == nil || slices.ContainsFunc(programs, func(program string) bool {
		return path.Base(program) == path.Base(event.Path) || strings.HasPrefix(event.Path, program+"/")
	})
}

type guarded struct{ Guard }

func (g guarded) Expect(protocol string, to netip.AddrPort, _ trace.Process) (string, bool) {
	g.Reach(protocol, to)
	return "", false
}

func (g guarded) Yield(port uint16) { g.Bind(port) }

// Listen takes, inside the sandbox, the connections that are made to an address.
func (c *Cage) Listen(address netip.AddrPort) (net.Listener, error) {
	if !address.Addr().IsLoopback() {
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

// Close gives the server a moment to end by itself, and destroys the sandbox. It returns how it ended, and its last words.
func (c *Cage) Close(grace time.Duration) (sandbox.Ending, string) {
	c.closing.Do(func() {
		for _, ask := range []func(){func() { _ = c.box.Stdin.Close() }, c.box.Terminate} {
			ask()
			select {
			case <-c.box.Ended():
			case <-time.After(grace / 2):
			}
		}
		if c.box.Destroy(); c.recorder != nil {
			c.recorder.Wait()
		}
	})
	return c.box.Close(), c.box.Stderr()
}
