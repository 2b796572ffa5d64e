package wasi

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/experimental/sysfs"
	"github.com/tetratelabs/wazero/sys"

	"vet.invalid/vet/dynamic/internal/box"
	"vet.invalid/vet/internal/sandbox"
)

// The exit statuses that a shell would give.
const (
	statusNotStarted = 127
	statusTrapped    = 134 // as for SIGABRT
	statusTerminated = 143 // as for SIGTERM
)

func (m *module) Launch(watch box.Watch) error {
	if m.mode.Record {
		m.files.startRecording(watch.Decoys, watch.Log)
	}
	m.files.refusals = watch.Log
	m.clock.Advance(watch.Ahead)
	m.launched.Store(true)
	stderr := newPipe()
	m.running.Go(func() {
		_, _ = io.Copy(&m.Tail, m.Metered(stderr.reader))
		_ = stderr.reader.Close()
	})
	m.running.Go(func() {
		status, err := m.run(stderr.writer)
		if err != nil {
			fmt.Fprintln(stderr.writer, err)
		}
		m.End(sandbox.Ending{Reason: sandbox.Exited, Status: status})
		_ = stderr.writer.Close()
		_ = m.stdout.writer.Close()
	})
	return nil
}

// run runs the module to its end. The error says why it trapped, or could not be started.
func (m *module) run(stderr io.Writer) (status int, err error) {
	if m.compileErr != nil {
		return statusNotStarted, m.compileErr
	}
	_, err = m.runtime.InstantiateModule(m.ctx, m.compiled, m.moduleConfig(stderr))
	var exit *sys.ExitError
	switch {
	case m.ctx.Err() != nil:
		return statusTerminated, nil //nolint:nilerr // it was asked to stop
	case errors.As(err, &exit):
		return int(exit.ExitCode()), nil
	case err != nil:
		return statusTrapped, err
	}
	return 0, nil
}

// moduleConfig gives the module all that it has of the world: arguments, variables, streams, files and clocks.
func (m *module) moduleConfig(stderr io.Writer) wazero.ModuleConfig {
	const clockResolution = 1 // nanosecond
	began := time.Now()
	monotonicTime := func() int64 { return int64(time.Hour + m.clock.Now().Sub(began)) }
	config := wazero.NewModuleConfig().
		WithArgs(m.Spec.Command...).
		WithStdin(input{m}).
		WithStdout(m.stdout.writer).
		WithStderr(stderr).
		WithRandSource(rand.Reader).
		WithNanosleep(m.sleep).
		WithEnv("PWD", m.Spec.Dir).
		WithFSConfig(wazero.NewFSConfig().(sysfs.FSConfig).WithSysFSMount(m.files, "/")).
		WithNanotime(monotonicTime, clockResolution).
		WithWalltime(m.wallTime, clockResolution)
	for _, variable := range m.Spec.Env {
		name, value, _ := strings.Cut(variable, "=")
		config = config.WithEnv(name, value)
	}
	return config
}

func (m *module) wallTime() (seconds int64, nanoseconds int32) {
	now := m.clock.Now()
	return now.Unix(), int32(now.Nanosecond())
}

// sleep waits in short steps, so that it ends soon after the clock is moved or the module is stopped.
func (m *module) sleep(nanoseconds int64) {
	m.waiting.Store(true)
	defer m.waiting.Store(false)
	until := m.clock.Now().Add(time.Duration(nanoseconds))
	for m.ctx.Err() == nil && m.clock.Now().Before(until) {
		time.Sleep(min(2*time.Millisecond, until.Sub(m.clock.Now())))
	}
}

// input is a module's standard input. The module is not busy while it reads from that.
type input struct{ module *module }

func (i input) Read(data []byte) (int, error) {
	i.module.waiting.Store(true)
	defer i.module.waiting.Store(false)
	return i.module.stdin.reader.Read(data)
}
