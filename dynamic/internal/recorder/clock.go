package recorder

import (
	"encoding/binary"
	"time"

	"golang.org/x/sys/unix"

	"vet.invalid/vet/dynamic/internal/syscalls"
)

// readClock returns a clock's nanoseconds, and false for those that count CPU time.
func (r *Recorder) readClock(id int32) (int64, bool) {
	var now unix.Timespec
	if id < 0 || id == unix.CLOCK_PROCESS_CPUTIME_ID || id == unix.CLOCK_THREAD_CPUTIME_ID || unix.ClockGettime(id, &now) != nil {
		return 0, false
	}
	return now.Nano() + int64(r.Clock.Ahead()), true
}

// answerClock deals with n if it reads the clock or waits on it.
func (r *Recorder) answerClock(n notification) bool {
	const second = int64(time.Second)
	mem := r.memory(n.thread)
	switch n.call {
	case unix.SYS_CLOCK_GETTIME:
		now, ok := r.readClock(int32(n.args[0]))
		r.answerIf(n, ok && mem.writeWords(n.args[1], uint64(now/second), uint64(now%second)) == nil, 0)
	case unix.SYS_GETTIMEOFDAY:
		now := r.Clock.Now().UnixNano()
		r.answerIf(n, mem.writeWords(n.args[0], uint64(now/second), uint64(now%second/1000)) == nil, 0)
	case syscalls.Time:
		now := r.Clock.Now().Unix()
		r.answerIf(n, n.args[0] == 0 || mem.writeWords(n.args[0], uint64(now)) == nil, now)
	case unix.SYS_NANOSLEEP:
		r.hold(n, wait{clock: unix.CLOCK_MONOTONIC, timespec: n.args[0]})
	case unix.SYS_CLOCK_NANOSLEEP:
		r.hold(n, wait{clock: int32(n.args[0]), timespec: n.args[2], absolute: n.args[1]&unix.TIMER_ABSTIME != 0})
	case unix.SYS_FUTEX:
		w := wait{clock: unix.CLOCK_MONOTONIC, timespec: n.args[3], absolute: true, futex: true}
		if n.args[1]&syscalls.FutexClockRealtime != 0 {
			w.clock = unix.CLOCK_REALTIME
		}
		r.hold(n, w)
	default:
		return false
	}
	return true
}

func (r *Recorder) answerIf(n notification, answered bool, value int64) {
	if answered {
		r.respond(response{id: n.id, value: value})
	} else {
		r.proceed(n)
	}
}

type wait struct {
	clock    int32
	timespec uint64
	absolute bool
	futex    bool
}

// hold does a call's waiting for it. The kernel would take a deadline as true
// time, and would not end a long sleep when the clock is moved past it.
func (r *Recorder) hold(n notification, w wait) {
	const farFuture = 1 << 32 // seconds; more would overflow
	mem := r.memory(n.thread)
	raw, err := mem.read(w.timespec, 16)
	now, ok := r.readClock(w.clock)
	seconds := int64(binary.NativeEndian.Uint64(raw))
	if err != nil || !ok || seconds < 0 || seconds > farFuture || !w.absolute && seconds == 0 {
		r.proceed(n)
		return
	}
	deadline := seconds*int64(time.Second) + int64(binary.NativeEndian.Uint64(raw[8:]))
	if !w.absolute {
		deadline += now
	}
	r.workers.Go(func() {
		for pause := 100 * time.Microsecond; r.waiting(n); pause = min(2*pause, 4*time.Millisecond) {
			// Whoever wakes a futex changes its word first, and an early return is always allowed.
			if w.futex {
				if word, err := mem.read(n.args[0], 4); err != nil || binary.NativeEndian.Uint32(word) != uint32(n.args[2]) {
					r.respond(response{id: n.id, errno: -int32(unix.EAGAIN)})
					return
				}
			}
			if now, _ := r.readClock(w.clock); now < deadline {
				time.Sleep(min(pause, time.Duration(deadline-now)))
			} else if w.futex {
				r.respond(response{id: n.id, errno: -int32(unix.ETIMEDOUT)})
			} else {
				r.respond(response{id: n.id})
			}
		}
	})
}
