package box

import (
	"context"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"vet.invalid/vet/internal/sandbox"
)

const (
	// pollInterval is the time between two checks of the limits.
	pollInterval = 50 * time.Millisecond
	// longestPollInterval is that time for a server that serves a client, and has memory to spare.
	longestPollInterval = 500 * time.Millisecond
	// diskCheckInterval is long because measuring host folders means walking them.
	diskCheckInterval = 3 * time.Second
)

// Life tracks one sandbox from its start to its end, and enforces its limits. Every kind of sandbox embeds one.
type Life struct {
	Spec sandbox.Spec
	Tail Tail // of its standard error

	journal     sandbox.Journal
	kill        func()
	began       time.Time
	startedIn   time.Duration
	teardown    atomic.Int64 // a time.Duration
	outputBytes atomic.Int64
	ended       chan struct{}
	endOnce     sync.Once
	ending      sandbox.Ending
	limitHit    atomic.Pointer[sandbox.Ending]
}

// NewLife starts to track a sandbox that is about to be created. kill must end every process of the sandbox.
func NewLife(spec sandbox.Spec, journal sandbox.Journal, kill func()) *Life {
	return &Life{Spec: spec, journal: journal, kill: kill, began: time.Now(), ended: make(chan struct{})}
}

// Ready tells the journal that the sandbox is up.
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

// Outcome returns the first limit that was hit, even if that was after the command's end, and otherwise Ending.
func (l *Life) Outcome() sandbox.Ending {
	if hit := l.limitHit.Load(); hit != nil {
		return *hit
	}
	return l.ending
}

// TearingDown counts as teardown the time until the function that it returns is called.
func (l *Life) TearingDown() (done func()) {
	began := time.Now()
	return func() { l.teardown.Add(int64(time.Since(began))) }
}

// Finish tells the journal how the sandbox ended, and how long it took.
func (l *Life) Finish() {
	ending := l.Outcome()
	ending.Start = l.startedIn
	ending.Life = time.Since(l.began)
	ending.Teardown = time.Duration(l.teardown.Load())
	l.journal.SandboxEnded(l.Spec.Task, ending)
}

// LimitCheck returns the limit that a sandbox is over, or "". It walks host folders only if measureDisk is set.
type LimitCheck func(measureDisk bool) sandbox.Reason

// Enforce ends the sandbox at its limits, until gone is closed.
// It polls because an ordinary user often has no cgroup to write to.
func (l *Life) Enforce(ctx context.Context, gone <-chan struct{}, overLimit LimitCheck) {
	deadline := time.After(l.Spec.Limits.Time)
	interval := pollIntervalFor(l.Spec.Limits)
	pollsPerDiskCheck := int(diskCheckInterval / interval)
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for poll := 1; ; poll++ {
		var reason sandbox.Reason
		select {
		case <-gone:
			return
		case <-ctx.Done():
			reason = sandbox.Interrupted
		case <-deadline:
			reason = sandbox.TimeLimit
		case <-ticker.C:
			reason = overLimit(poll%pollsPerDiskCheck == 0)
		}
		if reason != "" {
			l.Abort(reason)
			return
		}
	}
}

// pollIntervalFor lets a sandbox with no time limit be checked less often, since a gateway has hundreds that are idle.
// It is checked in about the time that a process would take to fill its memory.
func pollIntervalFor(limits sandbox.Limits) time.Duration {
	const bytesPerMillisecond = 4 << 20
	if limits.Time < math.MaxInt64 {
		return pollInterval
	}
	toFill := time.Duration(limits.MemoryBytes/bytesPerMillisecond) * time.Millisecond
	return min(max(toFill, pollInterval), longestPollInterval)
}

// Unlogged is a journal that writes nothing, for a sandbox that is logged elsewhere or not at all.
type Unlogged struct{}

// SandboxStarted implements sandbox.Journal.
func (Unlogged) SandboxStarted(string, sandbox.Limits) {}

// SandboxEnded implements sandbox.Journal.
func (Unlogged) SandboxEnded(string, sandbox.Ending) {}
