package recorder

import (
	"os"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"vet.invalid/vet/dynamic/internal/box"
	"vet.invalid/vet/dynamic/internal/syscalls"
)

const year = 365 * 24 * time.Hour

// aYearAhead returns a caller whose clock has been moved.
func aYearAhead() *fakeCaller {
	f := newFakeCaller()
	f.recorder.Clock = &box.Clock{}
	f.recorder.Clock.Advance(year)
	return f
}

func TestTheCallerReadsTheMovedClock(t *testing.T) {
	f := aYearAhead()
	result := f.putWords(0, 0)
	for call, args := range map[uint32][]uint64{
		unix.SYS_CLOCK_GETTIME: {unix.CLOCK_REALTIME, result},
		unix.SYS_GETTIMEOFDAY:  {result},
	} {
		clear(f.memory[:])
		earliest := time.Now().Add(year).Unix()
		answer := f.call(call, args...)
		latest := time.Now().Add(year).Unix()
		seconds := int64(wordAt(f.memory[:], 0))
		if answer != (response{}) || seconds < earliest || seconds > latest {
			t.Errorf("call %d: the response is %+v, and the time %d, want %d", call, answer, seconds, earliest)
		}
	}
	if got := f.call(unix.SYS_CLOCK_GETTIME, unix.CLOCK_THREAD_CPUTIME_ID, result); got != proceeds {
		t.Errorf("for CPU time the response is %+v", got)
	}
}

func TestWaitsEndByTheMovedClock(t *testing.T) {
	f := aYearAhead()
	tomorrow := f.putWords(uint64(time.Now().Add(24*time.Hour).Unix()), 0)
	futex := f.putWords(0)
	const futexWait = syscalls.FutexWaitBitset | syscalls.FutexClockRealtime
	for _, c := range []struct {
		name string
		call uint32
		args []uint64
		want response
	}{
		{"a sleep", unix.SYS_CLOCK_NANOSLEEP, []uint64{unix.CLOCK_REALTIME, unix.TIMER_ABSTIME, tomorrow}, response{}},
		{"a futex", unix.SYS_FUTEX, []uint64{futex, futexWait, 0, tomorrow}, response{errno: -int32(unix.ETIMEDOUT)}},
		{"a woken one", unix.SYS_FUTEX, []uint64{futex, futexWait, 1, tomorrow}, response{errno: -int32(unix.EAGAIN)}},
		{"a short sleep", unix.SYS_NANOSLEEP, []uint64{f.putWords(0, 1000)}, proceeds},
		{"an endless sleep", unix.SYS_NANOSLEEP, []uint64{f.putWords(1<<62, 0)}, proceeds},
		{"a null pointer", unix.SYS_NANOSLEEP, nil, proceeds},
	} {
		if got := f.call(c.call, c.args...); got != c.want {
			t.Errorf("%s: the response is %+v, want %+v", c.name, got, c.want)
		}
	}
}

func TestASleepThatIsStartedAgainEndsWhenItFirstWould(t *testing.T) {
	f := aYearAhead()
	hour := wait{clock: unix.CLOCK_MONOTONIC, timespec: f.putWords(3600, 0)}
	caller := notification{thread: uint32(os.Getpid())} // as in f.call
	first, _ := f.recorder.deadlineOf(caller, hour)
	f.recorder.Clock.Advance(2 * time.Hour)
	if again, _ := f.recorder.deadlineOf(caller, hour); again != first {
		t.Fatalf("it ends %v later", time.Duration(again-first))
	}
	if got := f.call(unix.SYS_NANOSLEEP, hour.timespec); got != (response{}) {
		t.Errorf("the response is %+v", got)
	}
	if next, _ := f.recorder.deadlineOf(caller, hour); next < first+int64(2*time.Hour) {
		t.Error("the next sleep ends with the one before")
	}
}

func TestHideVDSOChangesOnlyItsOwnEntry(t *testing.T) {
	const auxPageSize = 6
	stackWith := func(key, value uint64) *fakeCaller {
		f := newFakeCaller()
		f.putWords(1, auxVDSO, 0, auxVDSO, 0, auxPageSize, auxVDSO, key, value, auxEnd, 0)
		return f
	}
	f := stackWith(auxVDSO, 0x7000)
	if err := hideVDSO(f.recorder.memory(0), fakeBase); err != nil || f.memory != stackWith(auxIgnore, 0).memory {
		t.Errorf("got %v, and the stack %v", err, f.memory[:11*wordSize])
	}
}
