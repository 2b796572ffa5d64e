package recorder

import (
	"errors"
	"maps"
	"runtime"
	"sync"

	"golang.org/x/sys/unix"
)

// tracer is an interceptor that uses ptrace, for a kernel without user notification, as gVisor's is.
type tracer struct {
	recorder *Recorder
	exited   func(pid int, status unix.WaitStatus)

	// The tracees answer only to the thread that seized them, so that thread does all the work.
	thread int
	work   chan func()   // nil is sent when no tracee is left
	done   chan struct{} // closed when the thread takes no more work

	lock   sync.Mutex
	lastID uint64
	paused map[uint64]pausedCall // by the id of their notification
}

type pausedCall struct {
	thread    int
	registers unix.PtraceRegs
}

// Trace serves a child and its descendants. It collects all of this process's children, and tells exited of each.
func Trace(pid int, config Config, exited func(pid int, status unix.WaitStatus)) (*Recorder, error) {
	const options = unix.PTRACE_O_TRACESECCOMP | unix.PTRACE_O_TRACEEXEC |
		unix.PTRACE_O_TRACECLONE | unix.PTRACE_O_TRACEFORK | unix.PTRACE_O_TRACEVFORK
	r := newRecorder(config)
	t := &tracer{
		recorder: r,
		exited:   exited,
		work:     make(chan func(), 64),
		done:     make(chan struct{}),
		paused:   map[uint64]pausedCall{},
	}
	r.interceptor = t
	seized := make(chan error)
	r.workers.Go(func() {
		runtime.LockOSThread() // never unlocked: the thread ends with this goroutine
		t.thread = unix.Gettid()
		err := ptrace(unix.PTRACE_SEIZE, pid, options)
		seized <- err
		if err != nil {
			return
		}
		go t.collect()
		t.serve()
	})
	return r, <-seized
}

// collect waits for tracees to stop or end, and queues each such change. It runs on another thread than serve,
// which has to answer for the sleepers meanwhile.
func (t *tracer) collect() {
	for {
		var status unix.WaitStatus
		thread, err := unix.Wait4(-1, &status, unix.WALL, nil)
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if err != nil {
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
	for work := range t.work {
		if work == nil {
			return
		}
		work()
	}
}

// onChange deals with a thread that has stopped or ended.
func (t *tracer) onChange(thread int, status unix.WaitStatus) {
	t.forgetCallOf(thread)
	if !status.Stopped() {
		t.exited(thread, status)
		return
	}
	switch ptraceEvent(status) {
	case unix.PTRACE_EVENT_SECCOMP:
		if registers, err := registersOf(thread); err == nil {
			t.pause(thread, registers)
			return
		}
	case unix.PTRACE_EVENT_EXEC:
		if t.recorder.Clock != nil && !t.recorder.prepareVDSO(thread) {
			t.hideVDSOOf(thread)
		}
	}
	_ = ptrace(unix.PTRACE_CONT, thread, pendingSignal(status))
}

// registersOf fails if the thread has been killed since it stopped.
func registersOf(thread int) (unix.PtraceRegs, error) {
	var registers unix.PtraceRegs
	err := unix.PtraceGetRegs(thread, &registers)
	return registers, err
}

// hideVDSOOf counts a loss if it fails for a thread that is still alive, and so will see the true time.
func (t *tracer) hideVDSOOf(thread int) {
	registers, err := registersOf(thread)
	if err != nil {
		return
	}
	if hideVDSO(memory{interceptor: t, thread: thread}, registers.Rsp) == nil {
		return
	}
	if _, err := registersOf(thread); err == nil {
		t.recorder.Log.Lose(1)
	}
}

// forgetCallOf drops the call that a thread was paused in, if any.
func (t *tracer) forgetCallOf(thread int) {
	t.lock.Lock()
	defer t.lock.Unlock()
	maps.DeleteFunc(t.paused, func(_ uint64, call pausedCall) bool { return call.thread == thread })
}

// pause hands a stopped thread's call to the recorder, in the form that a listener would.
func (t *tracer) pause(thread int, regs unix.PtraceRegs) {
	t.lock.Lock()
	t.lastID++
	id := t.lastID
	t.paused[id] = pausedCall{thread: thread, registers: regs}
	t.lock.Unlock()
	t.recorder.handle(notification{
		id:     id,
		thread: uint32(thread),
		call:   uint32(regs.Orig_rax),
		args:   [6]uint64{regs.Rdi, regs.Rsi, regs.Rdx, regs.R10, regs.R8, regs.R9},
	})
}

func (t *tracer) isPaused(n notification) bool {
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
	t.onTracerThread(func() {
		if answer.flags&unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE == 0 {
			// The kernel skips a call whose number is -1, and returns what is in rax.
			call.registers.Orig_rax = ^uint64(0)
			call.registers.Rax = uint64(answer.value + int64(answer.errno))
			_ = unix.PtraceSetRegs(call.thread, &call.registers)
		}
		_ = ptrace(unix.PTRACE_CONT, call.thread, 0)
	})
}

// onTracerThread has the tracer's thread do some work. It returns when that is done, or when no tracee is left.
func (t *tracer) onTracerThread(work func()) {
	if unix.Gettid() == t.thread {
		work()
		return
	}
	finished := make(chan struct{})
	workAndFinish := func() {
		work()
		close(finished)
	}
	select {
	case t.work <- workAndFinish:
	case <-t.done:
	}
	select {
	case <-finished:
	case <-t.done:
	}
}

// copyMemory goes a word at a time under an old gVisor, which allows no other way.
func (t *tracer) copyMemory(thread int, address uint64, data []byte, write bool) (int, error) {
	if n, err := copyDirectly(thread, address, data, write); err == nil && n == len(data) {
		return n, nil
	}
	transfer := unix.PtracePeekData
	if write {
		transfer = unix.PtracePokeData
	}
	var n int
	var err error = unix.ESRCH // which stands if no tracee is left
	t.onTracerThread(func() { n, err = transfer(thread, uintptr(address), data) })
	if errors.Is(err, unix.EIO) {
		return n, unix.EFAULT
	}
	return n, err
}

// proceedToExec leaves the vDSO to onChange, which hears of every exec.
func (t *tracer) proceedToExec(n notification) { t.recorder.proceed(n) }

// interrupt ends every paused wait with EINTR, because a thread in a ptrace stop takes no signal.
func (t *tracer) interrupt() {
	t.lock.Lock()
	calls := maps.Clone(t.paused)
	t.lock.Unlock()
	for id, call := range calls {
		switch call.registers.Orig_rax {
		case unix.SYS_NANOSLEEP, unix.SYS_CLOCK_NANOSLEEP, unix.SYS_FUTEX:
			t.respond(response{id: id, errno: -int32(unix.EINTR)})
		}
	}
}
