// Package wasi is a sandbox around one WebAssembly module. All that the module can do is a call to this package.
package wasi

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"

	"vet.invalid/vet/dynamic/internal/box"
	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/sandbox"
)

// compilerMemory is what compiling a module may take, beyond the job's memory limit.
const compilerMemory = 2 << 30

// Maker implements box.Maker. It is for a process that makes one sandbox and nothing else, since it takes the
// process's memory for the module's.
type Maker struct{ CompiledDir string }

// module implements box.Box.
type module struct {
	*box.Life
	box.Tree
	mode       box.Mode
	files      *fileSystem
	runtime    wazero.Runtime
	compiled   wazero.CompiledModule
	compileErr error // reported at the launch, as a command that cannot be started

	ctx            context.Context //nolint:containedctx // cancelling it is how the module is stopped
	cancel         context.CancelFunc
	running        sync.WaitGroup
	baselineMemory atomic.Int64 // the part of this process's memory that is not the module's
	clock          box.Clock
	waiting        atomic.Bool // for input, or for time to pass
	launched       atomic.Bool
	stdin, stdout  pipe
}

type pipe struct {
	reader *io.PipeReader
	writer *io.PipeWriter
}

func newPipe() pipe {
	reader, writer := io.Pipe()
	return pipe{reader: reader, writer: writer}
}

// Create implements box.Maker.
func (maker Maker) Create(
	ctx context.Context, spec sandbox.Spec, mode box.Mode, journal sandbox.Journal,
) (box.Box, error) {
	m := &module{mode: mode, stdin: newPipe(), stdout: newPipe()}
	m.ctx, m.cancel = context.WithCancel(ctx)
	m.Life = box.NewLife(spec, journal, m.halt)
	cache, err := wazero.NewCompilationCacheWithDir(maker.CompiledDir)
	if err != nil {
		return nil, err
	}
	if m.files, err = newFileSystem(spec); err != nil {
		return nil, err
	}
	m.Root = m.files.root
	m.baselineMemory.Store(compilerMemory)
	go m.Enforce(ctx, nil, m.overLimit)
	config := wazero.NewRuntimeConfig().
		WithCompilationCache(cache).
		WithCloseOnContextDone(true).
		WithMemoryLimitPages(memoryPages(spec.Limits))
	m.runtime = wazero.NewRuntimeWithConfig(ctx, config)
	if _, err := wasi_snapshot_preview1.Instantiate(ctx, m.runtime); err != nil {
		return nil, err
	}
	m.compiled, m.compileErr = m.compile()
	debug.FreeOSMemory()
	m.baselineMemory.Store(ownMemory())
	m.Ready()
	return m, nil
}

// memoryPages returns the most that a module can grow to. That is twice its limit, so that overLimit gets to stop it
// first, and can say why.
func memoryPages(limits sandbox.Limits) uint32 {
	const (
		pageSize = 64 << 10
		maxPages = 1 << 16
	)
	return uint32(min(2*limits.MemoryBytes/pageSize, maxPages))
}

func (m *module) compile() (wazero.CompiledModule, error) {
	program := m.Spec.Command[0]
	if !path.IsAbs(program) {
		program = path.Join(m.Spec.Dir, program)
	}
	at := m.files.resolve(program)
	code, err := at.root.ReadFile(at.name)
	if err != nil {
		return nil, err
	}
	return m.runtime.CompileModule(m.ctx, code)
}

// ownMemory returns the bytes that this process has resident and does not share.
func ownMemory() int64 {
	var size, resident, shared int64
	pages, _ := os.ReadFile("/proc/self/statm")
	_, _ = fmt.Sscan(string(pages), &size, &resident, &shared)
	return (resident - shared) * int64(os.Getpagesize())
}

// overLimit is the sandbox's box.LimitCheck.
func (m *module) overLimit(bool) sandbox.Reason {
	if ownMemory()-m.baselineMemory.Load() > m.Spec.Limits.MemoryBytes {
		if !m.launched.Load() {
			fmt.Fprintln(os.Stderr, "compiling the module takes too much memory")
			os.Exit(1) // the compiler cannot be interrupted
		}
		return sandbox.MemoryLimit
	}
	if m.files.scratchBytes() > m.Spec.Limits.ScratchBytes {
		return sandbox.ScratchLimit
	}
	return ""
}

func (m *module) Stdio() (io.WriteCloser, io.Reader) {
	return m.stdin.writer, m.Metered(m.stdout.reader)
}

// halt stops the module, even one that is waiting to read or to write.
func (m *module) halt() {
	m.cancel()
	_ = m.stdin.reader.Close()
	_ = m.stdout.writer.Close()
}

func (m *module) isAlive() bool {
	select {
	case <-m.Ended():
		return false
	default:
		return m.launched.Load()
	}
}

func (m *module) Processes() []box.Process {
	if !m.isAlive() {
		return nil
	}
	return []box.Process{{PID: m.files.process.PID, Name: path.Base(m.files.process.Program)}}
}

func (m *module) Enter(moment trace.Moment)     { m.files.log.Enter(moment) }
func (m *module) AdvanceClock(by time.Duration) { m.clock.Advance(by) }
func (m *module) Busy() bool                    { return m.isAlive() && !m.waiting.Load() }
func (m *module) Terminate()                    { m.halt() } // WASI has no signals
func (m *module) Kill()                         { m.Destroy() }

func (m *module) Destroy() {
	if reason := m.overLimit(true); reason != "" {
		m.Abort(reason)
	}
	m.Abort(sandbox.Stopped)
	m.running.Wait()
}

func (m *module) Close() sandbox.Ending {
	m.Destroy()
	return m.Outcome()
}

var errNoSockets = errors.New("a WASI module has no sockets")

func (*module) Listen(string) (net.Listener, error)         { return nil, errNoSockets }
func (*module) ListenPacket(string) (net.PacketConn, error) { return nil, errNoSockets }
func (*module) Dial(string) (net.Conn, error)               { return nil, errNoSockets }
func (*module) Claim(string) error                          { return errNoSockets }
