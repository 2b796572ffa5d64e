package recorder

import (
	"errors"
	"maps"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sys/unix"

	"vet.invalid/vet/dynamic/internal/trace"
)

// tracer pauses calls with ptrace, for a kernel without user notification, as gVisor's is.
type tracer struct {
	recorder *Recorder
	exited   func(pid int, status unix.WaitStatus)
	// work is done by the one thread that the tracees answer to.
	work   chan func()
	thread int
	done   chan struct{}

	lock   sync.Mutex
	serial uint64
	paused map[uint64]pausedCall
}

type pausedCall struct {
	thread    int
	registers unix.PtraceRegs
}

// Trace serves a child and its descendants. It collects all of this process's children, and tells exited of each.
func Trace(pid int, config Config, exited func(pid int, status unix.WaitStatus)) (*Recorder, error) {
	const options = unix.PTRACE_O_TRACESECCOMP | unix.PTRACE_O_TRACEEXEC | unix.PTRACE_O_TRACECLONE | unix.PTRACE_O_TRACEFORK | unix.PTRACE_O_TRACEVFORK
	r := &Recorder{Config: config, processes: map[uint32]trace.Process{}}
	t := &tracer{recorder: r, exited: exited, work: make(chan func(), 64), done: make(chan struct{}), paused: map[uint64]pausedCall{}}
	r.pauser = t
	seized := make(chan error)
	r.workers.Go(func() {
		runtime.LockOSThread()
		t.thread = unix.Gettid()
		err := ptrace(unix.PTRACE_SEIZE, pid, options)
		if seized <- err; err == nil {
			go t.collect()
			t.serve()
		}
	})
	return r, <-seized
}

// collect waits on another thread than serve, which has to answer for the sleepers meanwhile.
func (t *tracer) collect() {
	for {
		var status unix.WaitStatus
		thread, err := unix.Wait4(-1, &status, unix.WALL, nil)
		if errors.Is(err, unix.EINTR) {
			continue
		} else if err != nil {
			t.work <- nil
			return
		}
		t.recorder.handling.Add(1)
		t.work <- func() {
			defer t.recorder.handling.Add(-1)
			t.onChange(thread, status)
		}
	}
}

func (t *tracer) serve() {
	defer close(t.done)
	for work := <-t.work; work != nil; work = <-t.work {
		work()
	}
}

func (t *tracer) onChange(thread int, status unix.WaitStatus) {
	t.lock.Lock()
	maps.DeleteFunc(t.paused, func(_ uint64, call pausedCall) bool { return call.thread == thread })
	t.lock.Unlock()
	var registers unix.PtraceRegs
	var signal uintptr
	switch event := status >> 16; {
	case !status.Stopped():
		t.exited(thread, status)
		return
	case event == unix.PTRACE_EVENT_SECCOMP && unix.PtraceGetRegs(thread, &registers) == nil:
		t.pause(thread, registers)
		return
	case event == unix.PTRACE_EVENT_EXEC && t.recorder.Clock != nil && unix.PtraceGetRegs(thread, &registers) == nil:
		if hideVDSO(memory{t, thread}, registers.Rsp) != nil && unix.PtraceGetRegs(thread, &registers) == nil {
			t.recorder.Log.Lose(1)
		}
	case event == 0:
		signal = uintptr(status.StopSignal())
	}
	_ = ptrace(unix.PTRACE_CONT, thread, signal)
}

func (t *tracer) pause(thread int, r unix.PtraceRegs) {
	t.lock.Lock()
	t.serial++
	t.paused[t.serial] = pausedCall{thread, r}
	t.lock.Unlock()
	t.recorder.handle(notification{id: t.serial, thread: uint32(thread), call: uint32(r.Orig_rax), args: [6]uint64{r.Rdi, r.Rsi, r.Rdx, r.R10, r.R8, r.R9}})
}

func (t *tracer) waiting(n notification) bool {
	t.lock.Lock()
	defer t.lock.Unlock()
	_, paused := t.paused[n.id]
	select {
	case <-t.done:
		return false
	default:
		return paused
	}
}

func (t *tracer) respond(answer response) {
	t.lock.Lock()
	call, paused := t.paused[answer.id]
	delete(t.paused, answer.id)
	t.lock.Unlock()
	if !paused {
		return
	}
	t.do(func() {
		if answer.flags&unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE == 0 {
			const skip = ^uint64(0)
			call.registers.Orig_rax, call.registers.Rax = skip, uint64(answer.value+int64(answer.errno))
			_ = unix.PtraceSetRegs(call.thread, &call.registers)
		}
		_ = ptrace(unix.PTRACE_CONT, call.thread, 0)
	})
}

// do returns when the work is done, or when no tracee is left.
func (t *tracer) do(work func()) {
	if unix.Gettid() == t.thread {
		work()
		return
	}
	finished := make(chan struct{})
	select {
	case t.work <- func() { work(); close(finished) }:
	case <-t.done:
	}
	select {
	case <-finished:
	case <-t.done:
	}
}

// move goes a word at a time, since gVisor allows no other way.
func (t *tracer) move(thread int, address uint64, data []byte, write bool) (n int, err error) {
	move := unix.PtracePeekData
	if err = unix.ESRCH; write {
		move = unix.PtracePokeData
	}
	t.do(func() { n, err = move(thread, uintptr(address), data) })
	if errors.Is(err, unix.EIO) {
		err = unix.EFAULT
	}
	return n, err
}

func (t *tracer) proceedToExec(n notification) { t.recorder.proceed(n) }

// interrupt is needed because a thread in a ptrace stop takes no signal.
func (t *tracer) interrupt() {
	t.lock.Lock()
	calls := maps.Clone(t.paused)
	t.lock.Unlock()
	for id, call := range calls {
		if slices.Contains([]uint64{unix.SYS_NANOSLEEP, unix.SYS_CLOCK_NANOSLEEP, unix.SYS_FUTEX}, call.registers.Orig_rax) {
			t.respond(response{id: id, errno: -int32(unix.EINTR)})
		}
	}
}
