// Package box says what every kind of sandbox offers the harness and the gateway.
package box

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/sandbox"
)

// Maker creates sandboxes of one kind. A sandbox's command does not start until Launch.
type Maker interface {
	Create(ctx context.Context, spec sandbox.Spec, mode Mode, journal sandbox.Journal) (Box, error)
}

// Engine is a Maker that is known to work on this machine.
type Engine interface {
	Maker
	Traits() Traits
	// Close removes what the engine kept from one sandbox to the next.
	Close()
}

// Traits are how one kind of sandbox differs from the others.
type Traits struct {
	Detail     string   // how it is set up here
	Outdated   string   // why it is no longer a boundary to rely on, if that is so
	OwnKernel  bool     // the command's system calls do not go to the host's kernel
	Slowness   int      // what the time limits are multiplied by
	BlindSpots []string // what it cannot observe or provoke
}

// Box is one sandbox. It runs one command, and ends with Close.
type Box interface {
	Command
	Files
	Sockets
}

// Command controls what runs in a Box, from its launch to its end.
type Command interface {
	// Stdio returns the command's standard input and output.
	Stdio() (io.WriteCloser, io.Reader)
	// Launch starts the command.
	Launch(Watch) error
	// Enter records what is outstanding under the last moment, and moves the log on to another.
	Enter(trace.Moment)
	// AdvanceClock moves the clocks ahead, and lets whatever was waiting for that time run.
	AdvanceClock(time.Duration)
	// Processes lists the job's live processes.
	Processes() []Process
	// Busy reports whether any thread is running or waiting for a CPU.
	Busy() bool
	// Terminate asks the command to stop.
	Terminate()
	// Kill ends every process, and leaves the files to be read.
	Kill()
	// Destroy ends the sandbox, and returns once its last call is recorded.
	Destroy()
	// Close frees what is left, and says why the sandbox ended.
	Close() sandbox.Ending

	// StartedIn returns how long the sandbox took to create.
	StartedIn() time.Duration
	// Ended returns a channel that is closed once the command is over.
	Ended() <-chan struct{}
	// Ending says why the command is over. It is valid once Ended is closed.
	Ending() sandbox.Ending
	// Stderr returns the last part of the command's standard error. It is complete after Destroy.
	Stderr() string
}

// Files is a Box's file system. No link in it can lead to the host's.
type Files interface {
	// Plant puts a file in scratch space, in place of whatever is there.
	Plant(path string, content []byte) error
	PlantLink(path, target string) error
	// ReadFile returns the start of a regular file, or nil.
	ReadFile(path string) []byte
}

// Sockets makes sockets on a Box's own network.
type Sockets interface {
	Listen(address string) (net.Listener, error)
	ListenPacket(address string) (net.PacketConn, error)
	Dial(address string) (net.Conn, error)
	// Claim makes an IPv4 address the sandbox's own, so that Listen can take what is sent to it.
	Claim(address string) error
}

// Process is a live process of the job.
type Process struct {
	PID  int // as seen inside
	Name string
}

// Run runs a job to its end, recording nothing.
func Run(ctx context.Context, maker Maker, spec sandbox.Spec, journal sandbox.Journal) (sandbox.Result, error) {
	b, err := maker.Create(ctx, spec, Mode{}, journal)
	if err != nil {
		return sandbox.Result{}, err
	}
	defer b.Close()
	stdin, output := b.Stdio()
	_ = stdin.Close()
	if err := b.Launch(Watch{}); err != nil {
		return sandbox.Result{}, errors.Join(ctx.Err(), fmt.Errorf("confine the job: %w", err))
	}
	go func() {
		<-b.Ended()
		b.Destroy() // a child left behind must not hold the output open
	}()
	stdout, _ := io.ReadAll(output)
	<-b.Ended()
	ending := b.Close()
	return sandbox.Result{Ending: ending, Stdout: stdout, Stderr: b.Stderr()}, ctx.Err()
}
