// Package wasi is a sandbox around one WebAssembly module. All that the module can do is a call to this package.
package wasi

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/experimental/sysfs"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"
	"github.com/tetratelabs/wazero/sys"

	"vet.invalid/vet/dynamic/internal/box"
	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/sandbox"
)

const (
	compilerMemory = 2 << 30
	// The statuses that a shell would give.
	statusNotStarted, statusTrapped, statusTerminated = 127, 134, 143
)

// Maker implements box.Maker. It is for a process that makes one sandbox and nothing else, since it measures its own memory.
type Maker struct{ CompiledDir string }

// module implements box.Box.
type module struct {
	*box.Life
	box.Tree
	mode     box.Mode
	files    *fileSystem
	runtime  wazero.Runtime
	compiled wazero.CompiledModule
	problem  error // why it cannot be started

	life     context.Context //nolint:containedctx // it is the module's own
	stop     context.CancelFunc
	running  sync.WaitGroup
	baseline atomic.Int64 // memory that is not the module's
	clock    box.Clock
	waiting  atomic.Bool
	launched atomic.Bool

	stdin, stdout struct {
		*io.PipeReader
		writer *io.PipeWriter
	}
}

// Create implements box.Maker.
func (maker Maker) Create(ctx context.Context, spec sandbox.Spec, mode box.Mode, journal sandbox.Journal) (box.Box, error) {
	m := &module{mode: mode}
	m.life, m.stop = context.WithCancel(ctx)
	m.Life = box.NewLife(spec, journal, m.halt)
	m.stdin.PipeReader, m.stdin.writer = io.Pipe()
	m.stdout.PipeReader, m.stdout.writer = io.Pipe()
	cache, err := wazero.NewCompilationCacheWithDir(maker.CompiledDir)
	if err != nil {
		return nil, err
	}
	if m.files, err = newFileSystem(spec); err != nil {
		return nil, err
	}
	m.Root = m.files.root
	m.baseline.Store(compilerMemory)
	go m.Enforce(ctx, nil, m.overLimit)
	// A module grows a little past the limit before the watchdog names it, and no further than this.
	const pageSize, maxPages = 64 << 10, 1 << 16
	pages := uint32(min(2*spec.Limits.MemoryBytes/pageSize, maxPages))
	m.runtime = wazero.NewRuntimeWithConfig(ctx, wazero.NewRuntimeConfig().WithCompilationCache(cache).WithCloseOnContextDone(true).WithMemoryLimitPages(pages))
	if _, err := wasi_snapshot_preview1.Instantiate(ctx, m.runtime); err != nil {
		return nil, err
	}
	m.problem = m.compile()
	debug.FreeOSMemory()
	m.baseline.Store(ownMemory())
	m.Ready()
	return m, nil
}

func (m *module) compile() error {
	program := m.Spec.Command[0]
	if !path.IsAbs(program) {
		program = path.Join(m.Spec.Dir, program)
	}
	at := m.files.find(program, true)
	code, err := at.root.ReadFile(at.name)
	if err == nil {
		m.compiled, err = m.runtime.CompileModule(m.life, code)
	}
	return err
}

func ownMemory() int64 {
	var size, resident, shared int64
	pages, _ := os.ReadFile("/proc/self/statm")
	_, _ = fmt.Sscan(string(pages), &size, &resident, &shared)
	return (resident - shared) * int64(os.Getpagesize())
}

func (m *module) overLimit(bool) sandbox.Reason {
	if ownMemory()-m.baseline.Load() > m.Spec.Limits.MemoryBytes {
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

func (m *module) Stdio() (io.WriteCloser, io.Reader) { return m.stdin.writer, m.Metered(m.stdout) }

func (m *module) Launch(watch box.Watch) error {
	if m.mode.Record {
		m.files.watch(watch.Decoys, watch.Log)
	}
	m.clock.Advance(watch.Ahead)
	m.launched.Store(true)
	stderr, stderrWriter := io.Pipe()
	m.running.Go(func() {
		_, _ = io.Copy(&m.Tail, m.Metered(stderr))
		_ = stderr.Close()
	})
	m.running.Go(func() {
		status, err := m.run(stderrWriter)
		if err != nil {
			fmt.Fprintln(stderrWriter, err)
		}
		m.End(sandbox.Ending{Reason: sandbox.Exited, Status: status})
		_, _ = stderrWriter.Close(), m.stdout.writer.Close()
	})
	return nil
}

func (m *module) run(stderr io.Writer) (status int, err error) {
	if m.problem != nil {
		return statusNotStarted, m.problem
	}
	began := time.Now()
	config := wazero.NewModuleConfig().WithArgs(m.Spec.Command...).WithStdin(input{m}).WithStdout(m.stdout.writer).WithStderr(stderr).
		WithRandSource(rand.Reader).WithNanosleep(m.sleep).WithEnv("PWD", m.Spec.Dir).
		WithFSConfig(wazero.NewFSConfig().(sysfs.FSConfig).WithSysFSMount(m.files, "/")).
		WithNanotime(func() int64 { return int64(time.Hour + m.clock.Now().Sub(began)) }, 1).
		WithWalltime(func() (int64, int32) { now := m.clock.Now(); return now.Unix(), int32(now.Nanosecond()) }, 1)
	for _, variable := range m.Spec.Env {
		name, value, _ := strings.Cut(variable, "=")
		config = config.WithEnv(name, value)
	}
	_, err = m.runtime.InstantiateModule(m.life, m.compiled, config)
	var exit *sys.ExitError
	switch {
	case m.life.Err() != nil:
		return statusTerminated, nil //nolint:nilerr // it was asked to
	case errors.As(err, &exit):
		return int(exit.ExitCode()), nil
	case err != nil:
		return statusTrapped, err
	}
	return 0, nil
}

type input struct{ module *module }

func (i input) Read(data []byte) (int, error) {
	i.module.waiting.Store(true)
	defer i.module.waiting.Store(false)
	return i.module.stdin.Read(data)
}

func (m *module) sleep(nanoseconds int64) {
	m.waiting.Store(true)
	defer m.waiting.Store(false)
	for until := m.clock.Now().Add(time.Duration(nanoseconds)); m.life.Err() == nil && m.clock.Now().Before(until); {
		time.Sleep(min(2*time.Millisecond, until.Sub(m.clock.Now())))
	}
}

func (m *module) halt() {
	m.stop()
	_, _ = m.stdin.Close(), m.stdout.writer.Close()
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

func (m *module) Enter(moment trace.Moment) { m.files.log.Enter(moment) }
func (m *module) Skip(by time.Duration)     { m.clock.Advance(by) }
func (m *module) Busy() bool                { return m.isAlive() && !m.waiting.Load() }
func (m *module) Terminate()                { m.halt() } // WASI has no signals
func (m *module) Kill()                     { m.Destroy() }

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
