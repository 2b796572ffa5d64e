package recorder

import (
	"encoding/binary"
	"time"

	"golang.org/x/sys/unix"

	"vet.invalid/vet/dynamic/internal/syscalls"
)

const nanosPerSecond = int64(time.Second)

// readClock returns the nanoseconds of a clock as the sandbox sees it. It returns false for a clock that does not
// exist, or that counts CPU time and so is never moved.
func (r *Recorder) readClock(id int32) (int64, bool) {
	countsCPUTime := id < 0 || id == unix.CLOCK_PROCESS_CPUTIME_ID || id == unix.CLOCK_THREAD_CPUTIME_ID
	if countsCPUTime {
		return 0, false
	}
	var now unix.Timespec
	if unix.ClockGettime(id, &now) != nil {
		return 0, false
	}
	return now.Nano() + int64(r.Clock.Ahead()), true
}

// handleClockCall deals with a call if it reads the clock or waits on it, and reports whether it did.
func (r *Recorder) handleClockCall(n notification) bool {
	switch n.call {
	case unix.SYS_CLOCK_GETTIME:
		r.answerClockGettime(n)
	case unix.SYS_GETTIMEOFDAY:
		now := r.Clock.Now()
		microseconds := now.Nanosecond() / 1000
		r.answerWithTime(n, 0, n.args[0], uint64(now.Unix()), uint64(microseconds))
	case syscalls.Time:
		r.answerTime(n)
	case unix.SYS_NANOSLEEP:
		r.emulateWait(n, wait{clock: unix.CLOCK_MONOTONIC, timespec: n.args[0]})
	case unix.SYS_CLOCK_NANOSLEEP:
		absolute := n.args[1]&unix.TIMER_ABSTIME != 0
		r.emulateWait(n, wait{clock: int32(n.args[0]), timespec: n.args[2], absolute: absolute})
	case unix.SYS_FUTEX:
		w := wait{clock: unix.CLOCK_MONOTONIC, timespec: n.args[3], absolute: true, futex: true}
		if n.args[1]&syscalls.FutexClockRealtime != 0 {
			w.clock = unix.CLOCK_REALTIME
		}
		r.emulateWait(n, w)
	default:
		return false
	}
	return true
}

// answerClockGettime serves clock_gettime(clock, &timespec).
func (r *Recorder) answerClockGettime(n notification) {
	now, isMoved := r.readClock(int32(n.args[0]))
	if !isMoved {
		r.proceed(n)
		return
	}
	r.answerWithTime(n, 0, n.args[1], uint64(now/nanosPerSecond), uint64(now%nanosPerSecond))
}

// answerTime serves time(&seconds), whose pointer may be null.
func (r *Recorder) answerTime(n notification) {
	now := r.Clock.Now().Unix()
	if n.args[0] == 0 {
		r.succeed(n, now)
		return
	}
	r.answerWithTime(n, now, n.args[0], uint64(now))
}

// answerWithTime writes words to the caller's memory, and makes the call return result.
// If they cannot be written, it leaves the call to the kernel.
func (r *Recorder) answerWithTime(n notification, result int64, address uint64, words ...uint64) {
	if r.memory(n.thread).writeWords(address, words...) != nil {
		r.proceed(n)
		return
	}
	r.succeed(n, result)
}

// wait describes a call that waits on a clock.
type wait struct {
	clock    int32
	timespec uint64 // the address of its time
	absolute bool   // that time is a deadline, and not a duration
	futex    bool   // it also ends when a futex is woken
}

// emulateWait does a call's waiting for it. The kernel would take a deadline as true
// time, and would not end a long sleep when the clock is moved past it.
func (r *Recorder) emulateWait(n notification, w wait) {
	deadline, ok := r.deadlineOf(n, w)
	if !ok {
		r.proceed(n)
		return
	}
	r.workers.Go(func() { r.waitUntil(n, w, deadline) })
}

// deadlineOf returns when a wait ends, in nanoseconds of its clock. It returns false for a wait that is best left to
// the kernel: one that is invalid, is on CPU time, never ends, or is a sleep of under a second.
func (r *Recorder) deadlineOf(n notification, w wait) (int64, bool) {
	const farFuture = 1 << 32 // seconds; more would overflow
	timespec, err := r.memory(n.thread).read(w.timespec, 2*wordSize)
	if err != nil {
		return 0, false
	}
	now, isMoved := r.readClock(w.clock)
	seconds := int64(wordAt(timespec, 0))
	isShortSleep := !w.absolute && seconds == 0
	if !isMoved || seconds < 0 || seconds > farFuture || isShortSleep {
		return 0, false
	}
	nanoseconds := seconds*nanosPerSecond + int64(wordAt(timespec, 1))
	if w.absolute {
		return nanoseconds, true
	}
	return r.endOfSleep(n.thread, sleep{wait: w, length: nanoseconds, end: now + nanoseconds}), true
}

// sleep is a wait for a length of time. Both numbers are nanoseconds.
type sleep struct {
	wait
	length, end int64
}

// endOfSleep returns when a thread's sleep ends. The stop that goes with each move of the clock makes the kernel start
// the same call again, which must not start the sleep again.
func (r *Recorder) endOfSleep(thread uint32, asked sleep) int64 {
	stored, _ := r.sleeps.Load(thread)
	before, isUnfinished := stored.(sleep)
	if isUnfinished && before.wait == asked.wait && before.length == asked.length {
		return before.end
	}
	r.sleeps.Store(thread, asked)
	return asked.end
}

// waitUntil polls, at growing intervals, for as long as a call is paused, and ends it when its wait is over.
func (r *Recorder) waitUntil(n notification, w wait, deadline int64) {
	for interval := 100 * time.Microsecond; r.isPaused(n); interval = min(2*interval, 4*time.Millisecond) {
		// Whoever wakes a futex changes its word first, and an early return is always allowed.
		if w.futex && r.futexHasChanged(n) {
			r.fail(n, unix.EAGAIN)
			return
		}
		now, _ := r.readClock(w.clock)
		switch {
		case now < deadline:
			time.Sleep(min(interval, time.Duration(deadline-now)))
		case w.futex:
			r.fail(n, unix.ETIMEDOUT)
		default:
			r.sleeps.Delete(n.thread)
			r.succeed(n, 0)
		}
	}
}

// futexHasChanged reports whether the word of futex(&word, operation, expected) is no longer the expected one.
func (r *Recorder) futexHasChanged(n notification) bool {
	word, err := r.memory(n.thread).read(n.args[0], 4)
	return err != nil || binary.NativeEndian.Uint32(word) != uint32(n.args[2])
}
