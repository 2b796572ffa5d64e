package recorder

import (
	"encoding/binary"
	"net/netip"
	"os"
	"reflect"
	"testing"

	"golang.org/x/sys/unix"

	"vet.invalid/vet/dynamic/internal/trace"
)

// fakeCaller stands in for the kernel, the network and a paused process, which has two pages of memory.
type fakeCaller struct {
	recorder *Recorder
	memory   [2 * pageSize]byte
	used     int
	answer   *response // nil while the call is paused
}

// fakeBase is the address of a fakeCaller's memory.
const fakeBase = 1 << 20

// proceeds is the response that lets the kernel carry out a call.
var proceeds = response{flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}

func newFakeCaller() *fakeCaller {
	f := &fakeCaller{}
	f.recorder = newRecorder(Config{View: View{Root: -1, FromInside: true}, Log: trace.NewLog(), Network: f})
	f.recorder.interceptor = f
	return f
}

func (f *fakeCaller) isPaused(notification) bool   { return f.answer == nil }
func (f *fakeCaller) respond(answer response)      { f.answer = &answer }
func (f *fakeCaller) proceedToExec(n notification) { f.recorder.proceed(n) }
func (f *fakeCaller) interrupt()                   {}
func (f *fakeCaller) Yield(uint16)                 {}

func (f *fakeCaller) Expect(_ string, to netip.AddrPort, _ trace.Process) (string, bool) {
	return to.Addr().String(), true
}

func (f *fakeCaller) copyMemory(_ int, address uint64, data []byte, write bool) (int, error) {
	if address < fakeBase || address >= fakeBase+uint64(len(f.memory)) {
		return 0, unix.EFAULT
	}
	if write {
		return copy(f.memory[address-fakeBase:], data), nil
	}
	return copy(data, f.memory[address-fakeBase:]), nil
}

// put stores bytes and a zero after them, and returns their address.
func (f *fakeCaller) put(data string) uint64 {
	address := fakeBase + uint64(f.used)
	f.used += copy(f.memory[f.used:], data) + 1
	return address
}

func (f *fakeCaller) putWords(words ...uint64) uint64 {
	data, _ := binary.Append(nil, binary.NativeEndian, words)
	return f.put(string(data))
}

// call has the recorder handle a system call, which is not carried out, and returns its response.
func (f *fakeCaller) call(number uint32, args ...uint64) response {
	n := notification{thread: uint32(os.Getpid()), call: number}
	copy(n.args[:], args)
	f.answer = nil
	f.recorder.handle(n)
	f.recorder.Wait()
	return *f.answer
}

// expectEvents checks that a log holds just some events, whatever their process and time, and has lost none.
func expectEvents(t *testing.T, log *trace.Log, want ...trace.Event) {
	t.Helper()
	events, lost := log.Events()
	var got []trace.Event
	for _, event := range events {
		event.Seq = 0
		event.Millis = 0
		event.Process = trace.Process{}
		got = append(got, event)
	}
	if !reflect.DeepEqual(got, want) || lost != 0 {
		t.Errorf("%d lost, and these events:\n%+v\nwant:\n%+v", lost, got, want)
	}
}
