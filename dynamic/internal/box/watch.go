package box

import (
	"net/netip"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"vet.invalid/vet/dynamic/internal/trace"
)

// Mode says how much of what a command does is handed to the supervisor.
type Mode struct {
	Record bool // files, programs, sockets and refusals
	Guard  bool // the same without files, which costs a running server next to nothing
	Writes bool // with Guard, each change to a file, so that the job's Autorun holds
	Clock  bool // reading the clock and waiting on it

	Traced       bool // calls are paused for a tracer, not for a listener
	WithoutReads bool // opening a file to read it is recorded by other means
}

// Notifies reports whether any system call is paused for a supervisor.
func (m Mode) Notifies() bool { return m.Record || m.Guard }

// Watch says who is told of what a command does. It is empty for a job that is not recorded.
type Watch struct {
	Log     *trace.Log
	Network Network
	Decoys  []string      // the files whose every opening is reported
	Ahead   time.Duration // how far the sandbox's clock starts ahead of the true time
}

// Network is told of each destination while the call that names it is paused.
type Network interface {
	// Expect readies an answer at the address. It returns the name that the
	// address stands for, and whether the attempt is worth an event.
	Expect(protocol string, to netip.AddrPort, by trace.Process) (host string, notable bool)
	// Yield frees a port that the server is about to bind.
	Yield(port uint16)
}

// Clock is the time as a sandbox sees it: the true time plus an offset.
type Clock struct{ offset atomic.Int64 }

// Advance moves the wall and monotonic clocks ahead.
func (c *Clock) Advance(by time.Duration) { c.offset.Add(int64(by)) }

// Ahead returns how far the clock is ahead of the true time.
func (c *Clock) Ahead() time.Duration { return time.Duration(c.offset.Load()) }

// Now is the sandbox's wall time.
func (c *Clock) Now() time.Time { return time.Now().Add(c.Ahead()) }

// MayStart reports whether a job that is limited to some programs may start a file. Nil programs allow everything.
// It goes by the file's name. Landlock, where the kernel has it, also goes by the file itself.
func MayStart(programs []string, file string) bool {
	if programs == nil || file == "/proc/self/exe" {
		return true
	}
	return slices.ContainsFunc(programs, func(program string) bool {
		hasSameName := path.Base(program) == path.Base(file)
		isInFolder := strings.HasPrefix(file, program+"/")
		return hasSameName || isInFolder
	})
}
