package syscalls

import (
	"maps"
	"slices"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"

	"vet.invalid/vet/dynamic/internal/box"
)

// WriteFlags are those with which an open can change a file.
const WriteFlags = unix.O_WRONLY | unix.O_RDWR | unix.O_CREAT | unix.O_TRUNC

// The futex operation that carries an absolute deadline, and the bits around it.
const (
	FutexWaitBitset    = 9
	FutexClockRealtime = 256
	FutexCommandMask   = 0x7f
)

const (
	allow  = unix.SECCOMP_RET_ALLOW
	notify = unix.SECCOMP_RET_USER_NOTIF

	newNamespaces = unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWNET | unix.CLONE_NEWPID |
		unix.CLONE_NEWIPC | unix.CLONE_NEWUTS | unix.CLONE_NEWCGROUP
	x32Bit  = 0x40000000
	allBits = 0xffffffff
)

func errno(code unix.Errno) uint32 { return unix.SECCOMP_RET_ERRNO | uint32(code) }

// test holds when the masked word at offset in seccomp_data equals value.
type test struct{ offset, mask, value uint32 }

func argIs(index, value uint32) test            { return argBits(index, allBits, value) }
func argBits(index, mask, value uint32) test    { return test{16 + 8*index, mask, value} }
func argIsNull(index uint32) []test             { return []test{argIs(index, 0), {20 + 8*index, allBits, 0}} }
func on(call, action uint32, when ...test) rule { return rule{call, action, when} }

// rule gives an action to a call for which every test holds. The first match wins.
type rule struct {
	call, action uint32
	when         []test
}

// Filter assembles the seccomp program for a sandbox.
func Filter(mode box.Mode) ([]bpf.RawInstruction, error) {
	rules := walls(mode)
	if mode.Notifies() {
		rules = append(rules, recorded(mode)...)
	}
	if mode.Clock {
		rules = append(rules, clockCalls()...)
	}
	// Another ABI numbers its calls differently, and would slip past every rule.
	program := []bpf.Instruction{
		bpf.LoadAbsolute{Off: 4, Size: 4},
		bpf.JumpIf{Cond: bpf.JumpNotEqual, Val: auditArch, SkipTrue: 2},
		bpf.LoadAbsolute{Off: 0, Size: 4},
		bpf.JumpIf{Cond: bpf.JumpLessThan, Val: x32Bit, SkipTrue: 1},
		bpf.RetConstant{Val: unix.SECCOMP_RET_KILL_PROCESS},
	}
	for _, r := range rules {
		if r.action == notify && mode.Traced {
			r.action = unix.SECCOMP_RET_TRACE
		}
		program = append(program, r.instructions()...)
	}
	return bpf.Assemble(append(program, bpf.RetConstant{Val: allow}))
}

func (r rule) instructions() []bpf.Instruction {
	tests := append([]test{{0, allBits, r.call}}, r.when...)
	var out []bpf.Instruction
	for i, t := range tests {
		out = append(out,
			bpf.LoadAbsolute{Off: t.offset, Size: 4},
			bpf.ALUOpConstant{Op: bpf.ALUOpAnd, Val: t.mask},
			bpf.JumpIf{Cond: bpf.JumpNotEqual, Val: t.value, SkipTrue: uint8(3*(len(tests)-1-i) + 1)})
	}
	return append(out, bpf.RetConstant{Val: r.action})
}

func walls(mode box.Mode) []rule {
	refuse := errno(unix.EPERM)
	if mode.Notifies() {
		refuse = notify // the recorder notes the attempt and then fails it
	}
	const typeMask = 0xf
	rules := []rule{
		on(unix.SYS_CLONE, allow, argBits(0, newNamespaces, 0)),
		on(unix.SYS_CLONE, refuse),
		// A process that is not dumpable hides its descriptors from the recorder.
		on(unix.SYS_PRCTL, errno(0), argIs(0, unix.PR_SET_DUMPABLE)),
		// In a container the recorder has the command's own user, and could be starved of descriptors.
		on(unix.SYS_PRLIMIT64, errno(unix.EPERM), argIs(0, 1)),
		// Families are allow-listed because some, such as vsock, ignore the network namespace.
		on(unix.SYS_SOCKET, allow, argIs(0, unix.AF_UNIX)),
		on(unix.SYS_SOCKET, allow, argIs(0, unix.AF_NETLINK), argIs(2, unix.NETLINK_ROUTE)),
		on(unix.SYS_SOCKET, errno(unix.EPROTONOSUPPORT), argIs(0, unix.AF_NETLINK)),
		on(unix.SYS_SOCKETPAIR, allow, argIs(0, unix.AF_UNIX)),
		on(unix.SYS_SOCKETPAIR, errno(unix.EAFNOSUPPORT)),
	}
	for _, family := range []uint32{unix.AF_INET, unix.AF_INET6} {
		for _, kind := range [][2]uint32{
			{unix.SOCK_STREAM, 0}, {unix.SOCK_STREAM, unix.IPPROTO_TCP},
			{unix.SOCK_DGRAM, 0}, {unix.SOCK_DGRAM, unix.IPPROTO_UDP},
		} {
			rules = append(rules, on(unix.SYS_SOCKET, allow, argIs(0, family), argBits(1, typeMask, kind[0]), argIs(2, kind[1])))
		}
	}
	rules = append(rules,
		on(unix.SYS_SOCKET, errno(unix.EPROTONOSUPPORT), argIs(2, unix.IPPROTO_MPTCP)), // Go tries it for every listener
		on(unix.SYS_SOCKET, refuse))
	for _, call := range slices.Sorted(maps.Keys(Refused)) {
		rules = append(rules, on(call, refuse))
	}
	for _, call := range absent {
		rules = append(rules, on(call, errno(unix.ENOSYS)))
	}
	return rules
}

func recorded(mode box.Mode) []rule {
	rules := []rule{on(unix.SYS_SENDTO, allow, argIsNull(4)...)}
	sockets := []uint32{unix.SYS_CONNECT, unix.SYS_BIND, unix.SYS_SENDTO, unix.SYS_SENDMSG, unix.SYS_SENDMMSG}
	for _, call := range append(sockets, slices.Sorted(maps.Keys(Files))...) {
		file, isFile := Files[call]
		if isFile && file.Op == Open && mode.WithoutReads {
			rules = append(rules, on(call, allow, argBits(uint32(file.Extra), WriteFlags, 0)))
		}
		if mode.Record || !isFile || file.Op == Exec {
			rules = append(rules, on(call, notify))
		}
	}
	return rules
}

func clockCalls() []rule {
	return []rule{
		on(unix.SYS_FUTEX, allow, argIsNull(3)...),
		on(unix.SYS_FUTEX, notify, argBits(1, FutexCommandMask, FutexWaitBitset)),
		on(unix.SYS_CLOCK_GETTIME, notify),
		on(unix.SYS_GETTIMEOFDAY, notify),
		on(Time, notify),
		on(unix.SYS_NANOSLEEP, notify),
		on(unix.SYS_CLOCK_NANOSLEEP, notify),
	}
}
