package syscalls

import (
	"encoding/binary"
	"testing"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"

	"vet.invalid/vet/dynamic/internal/box"
)

// decide runs a mode's filter on a call, in an interpreter, and returns the action.
func decide(t *testing.T, mode box.Mode, architecture, call uint32, args ...uint64) uint32 {
	t.Helper()
	raw, err := Filter(mode)
	if err != nil {
		t.Fatal(err)
	}
	program, _ := bpf.Disassemble(raw)
	interpreter, err := bpf.NewVM(program)
	if err != nil {
		t.Fatal(err)
	}
	// The interpreter is made for packets, so it loads each word as big-endian.
	data := make([]byte, 64)
	binary.BigEndian.PutUint32(data, call)
	binary.BigEndian.PutUint32(data[4:], architecture)
	for i, arg := range args {
		binary.BigEndian.PutUint32(data[16+8*i:], uint32(arg))
		binary.BigEndian.PutUint32(data[20+8*i:], uint32(arg>>32))
	}
	action, err := interpreter.Run(data)
	if err != nil {
		t.Fatal(err)
	}
	return uint32(action)
}

func TestFilter(t *testing.T) {
	type args = []uint64
	var (
		plain   = box.Mode{}
		guard   = box.Mode{Guard: true}
		record  = box.Mode{Record: true}
		clock   = box.Mode{Record: true, Clock: true}
		traced  = box.Mode{Record: true, Traced: true, WithoutReads: true}
		refused = errno(unix.EPERM)
		unknown = errno(unix.EPROTONOSUPPORT)
	)
	for _, c := range []struct {
		name string
		mode box.Mode
		call uint32
		args args
		want uint32
	}{
		{"an ordinary call", record, unix.SYS_READ, nil, allow},
		{"a thread", plain, unix.SYS_CLONE, args{unix.CLONE_VM | unix.CLONE_THREAD}, allow},
		{"a namespace", plain, unix.SYS_CLONE, args{unix.CLONE_VM | unix.CLONE_NEWUSER}, refused},
		{"clone3", record, unix.SYS_CLONE3, nil, errno(unix.ENOSYS)},
		{"io_uring", record, unix.SYS_IO_URING_SETUP, nil, errno(unix.ENOSYS)},
		{"mount", plain, unix.SYS_MOUNT, nil, refused},
		{"mount, with a recorder", guard, unix.SYS_MOUNT, nil, notify},
		{"becoming undumpable", plain, unix.SYS_PRCTL, args{unix.PR_SET_DUMPABLE}, errno(0)},
		{"naming a thread", plain, unix.SYS_PRCTL, args{unix.PR_SET_NAME}, allow},
		{"init's limits", plain, unix.SYS_PRLIMIT64, args{1}, refused},
		{"its own limits", plain, unix.SYS_PRLIMIT64, args{0}, allow},

		{"TCP", plain, unix.SYS_SOCKET, args{unix.AF_INET, unix.SOCK_STREAM | unix.SOCK_CLOEXEC}, allow},
		{"UDP", plain, unix.SYS_SOCKET, args{unix.AF_INET6, unix.SOCK_DGRAM, unix.IPPROTO_UDP}, allow},
		{"ICMP", plain, unix.SYS_SOCKET, args{unix.AF_INET, unix.SOCK_DGRAM, unix.IPPROTO_ICMP}, refused},
		{"raw", plain, unix.SYS_SOCKET, args{unix.AF_INET, unix.SOCK_RAW}, refused},
		{"vsock", plain, unix.SYS_SOCKET, args{unix.AF_VSOCK, unix.SOCK_STREAM}, refused},
		{"MPTCP", record, unix.SYS_SOCKET, args{unix.AF_INET, unix.SOCK_STREAM, unix.IPPROTO_MPTCP}, unknown},
		{"routes", plain, unix.SYS_SOCKET, args{unix.AF_NETLINK, unix.SOCK_RAW, unix.NETLINK_ROUTE}, allow},
		{"audit", plain, unix.SYS_SOCKET, args{unix.AF_NETLINK, unix.SOCK_RAW, unix.NETLINK_AUDIT}, unknown},
		{"a Unix pair", plain, unix.SYS_SOCKETPAIR, args{unix.AF_UNIX}, allow},
		{"another pair", plain, unix.SYS_SOCKETPAIR, args{unix.AF_TIPC}, errno(unix.EAFNOSUPPORT)},

		{"connect, unrecorded", plain, unix.SYS_CONNECT, nil, allow},
		{"connect", guard, unix.SYS_CONNECT, nil, notify},
		{"send", guard, unix.SYS_SENDTO, nil, allow},
		{"sendto, with a pointer whose low word is 0", guard, unix.SYS_SENDTO, args{4: 1 << 32}, notify},
		{"exec, guarded", guard, unix.SYS_EXECVE, nil, notify},
		{"open, guarded", guard, unix.SYS_OPENAT, args{2: unix.O_WRONLY}, allow},
		{"open, recorded", record, unix.SYS_OPENAT, nil, notify},
		{"a read that trace points see", traced, unix.SYS_OPENAT, args{2: unix.O_CLOEXEC}, allow},
		{"a write under a tracer", traced, unix.SYS_OPENAT, args{2: unix.O_TRUNC}, unix.SECCOMP_RET_TRACE},

		{"the true clock", record, unix.SYS_CLOCK_GETTIME, nil, allow},
		{"a moved clock", clock, unix.SYS_CLOCK_GETTIME, nil, notify},
		{"a patched vDSO's reading", clock, unix.SYS_CLOCK_GETTIME, args{2: TrueTimeMark}, allow},
		{"a futex with no deadline", clock, unix.SYS_FUTEX, args{1: FutexWaitBitset}, allow},
		{"a futex with one", clock, unix.SYS_FUTEX, args{1: FutexWaitBitset | FutexClockRealtime, 3: 4096}, notify},
	} {
		if got := decide(t, c.mode, auditArch, c.call, c.args...); got != c.want {
			t.Errorf("%s: the action is %#x, want %#x", c.name, got, c.want)
		}
	}
}

func TestACallOfAnotherABIEndsTheProcess(t *testing.T) {
	if got := decide(t, box.Mode{}, unix.AUDIT_ARCH_I386, unix.SYS_READ); got != unix.SECCOMP_RET_KILL_PROCESS {
		t.Errorf("i386: the action is %#x", got)
	}
	if got := decide(t, box.Mode{}, auditArch, x32Bit|unix.SYS_READ); got != unix.SECCOMP_RET_KILL_PROCESS {
		t.Errorf("x32: the action is %#x", got)
	}
}
