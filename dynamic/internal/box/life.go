package box

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"vet.invalid/vet/internal/sandbox"
)

const (
	watchInterval = 50 * time.Millisecond
	// Measuring host folders means walking them, so it is done less often.
	diskWatchEvery = 60
)

// Life keeps the account of one sandbox: its start, its limits and its end.
type Life struct {
	Spec sandbox.Spec
	Tail Tail // of its standard error

	journal   sandbox.Journal
	kill      func()
	began     time.Time
	startedIn time.Duration
	teardown  atomic.Int64
	output    atomic.Int64
	ended     chan struct{}
	endOnce   sync.Once
	ending    sandbox.Ending
	limitHit  atomic.Pointer[sandbox.Ending]
}

// NewLife starts the account. kill must end every process of the sandbox.
func NewLife(spec sandbox.Spec, journal sandbox.Journal, kill func()) *Life {
	return &Life{Spec: spec, journal: journal, kill: kill, began: time.Now(), ended: make(chan struct{})}
}

// Ready notes that the sandbox is up.
func (l *Life) Ready() {
	l.startedIn = time.Since(l.began)
	l.journal.SandboxStarted(l.Spec.Task, l.Spec.Limits)
}

// StartedIn implements Command.
func (l *Life) StartedIn() time.Duration { return l.startedIn }

// Ended implements Command.
func (l *Life) Ended() <-chan struct{} { return l.ended }

// Ending implements Command.
func (l *Life) Ending() sandbox.Ending { return l.ending }

// Stderr implements Command.
func (l *Life) Stderr() string { return l.Tail.String() }

// End notes why the command is over. The first reason stands, but a limit that a child hits later still counts.
func (l *Life) End(ending sandbox.Ending) {
	if ending.HitLimit() {
		l.limitHit.CompareAndSwap(nil, &ending)
	}
	l.endOnce.Do(func() {
		l.ending = ending
		close(l.ended)
	})
}

// Abort kills the sandbox for a reason.
func (l *Life) Abort(reason sandbox.Reason) {
	l.End(sandbox.Ending{Reason: reason})
	l.kill()
}

// Outcome is Ending, with any limit that was hit afterwards in its place.
func (l *Life) Outcome() sandbox.Ending {
	if hit := l.limitHit.Load(); hit != nil {
		return *hit
	}
	return l.ending
}

// TearingDown counts the time until the function that it returns is called.
func (l *Life) TearingDown() (done func()) {
	began := time.Now()
	return func() { l.teardown.Add(int64(time.Since(began))) }
}

// Finish closes the account.
func (l *Life) Finish() {
	timed := l.Outcome()
	timed.Start, timed.Life, timed.Teardown = l.startedIn, time.Since(l.began), time.Duration(l.teardown.Load())
	l.journal.SandboxEnded(l.Spec.Task, timed)
}

// Enforce ends the sandbox at its limits, until gone is closed. It polls because an ordinary user often has no cgroup to write to.
func (l *Life) Enforce(ctx context.Context, gone <-chan struct{}, overLimit func(measureDisk bool) sandbox.Reason) {
	deadline := time.After(l.Spec.Limits.Time)
	ticker := time.NewTicker(watchInterval)
	defer ticker.Stop()
	for tick := 1; ; tick++ {
		var reason sandbox.Reason
		select {
		case <-gone:
			return
		case <-ctx.Done():
			reason = sandbox.Interrupted
		case <-deadline:
			reason = sandbox.TimeLimit
		case <-ticker.C:
			reason = overLimit(tick%diskWatchEvery == 0)
		}
		if reason != "" {
			l.Abort(reason)
			return
		}
	}
}

// DiskBytes measures the host folders that vet lets a job write to.
func DiskBytes(mounts []sandbox.Mount) (total int64) {
	const perEntry = 512    // so that endless empty files count too
	const unknown = 1 << 60 // for a folder that hides what is in it
	for _, m := range mounts {
		if m.Access != sandbox.Writable || m.Granted {
			continue
		}
		_ = filepath.WalkDir(m.Host, func(_ string, entry fs.DirEntry, err error) error {
			var info fs.FileInfo
			if err == nil {
				info, err = entry.Info()
			}
			if err == nil {
				total += info.Size() + perEntry
			} else if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.ENAMETOOLONG) {
				total = unknown
				return fs.SkipAll
			}
			return nil
		})
	}
	return total
}

// Metered holds a stream, together with the others, to the output limit.
func (l *Life) Metered(stream io.Reader) io.Reader { return meteredReader{l, stream} }

type meteredReader struct {
	life   *Life
	stream io.Reader
}

func (r meteredReader) Read(p []byte) (int, error) {
	n, err := r.stream.Read(p)
	if r.life.output.Add(int64(n)) > r.life.Spec.Limits.OutputBytes {
		r.life.Abort(sandbox.OutputLimit)
		return 0, io.EOF
	}
	return n, err
}

const tailBytes = 64 << 10

// Tail keeps the end of a stream, where a program says why it failed.
type Tail struct {
	lock sync.Mutex
	data []byte
}

func (t *Tail) Write(p []byte) (int, error) {
	t.lock.Lock()
	defer t.lock.Unlock()
	t.data = append(t.data, p...)
	if len(t.data) > 2*tailBytes {
		t.data = append(t.data[:0], t.data[len(t.data)-tailBytes:]...)
	}
	return len(p), nil
}

func (t *Tail) String() string {
	t.lock.Lock()
	defer t.lock.Unlock()
	return string(t.data)
}

// Unlogged is a journal for a sandbox that another one accounts for.
type Unlogged struct{}

// SandboxStarted implements sandbox.Journal.
func (Unlogged) SandboxStarted(string, sandbox.Limits) {}

// SandboxEnded implements sandbox.Journal.
func (Unlogged) SandboxEnded(string, sandbox.Ending) {}
