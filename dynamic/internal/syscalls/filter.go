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

// SocketTypeMask takes flags such as SOCK_CLOEXEC off the type that is given to socket(2).
const SocketTypeMask = 0xf

// NewNamespaces are the flags of clone(2) for the namespaces that a sandbox is made of.
const NewNamespaces = unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWNET | unix.CLONE_NEWPID |
	unix.CLONE_NEWIPC | unix.CLONE_NEWUTS | unix.CLONE_NEWCGROUP

// The futex operation that carries an absolute deadline, and the bits around it.
const (
	FutexWaitBitset    = 9
	FutexClockRealtime = 256
	FutexCommandMask   = 0x7f
)

// TrueTimeMark is a third argument that has a reading of the clock go unpaused. A patched vDSO gives it, and then
// moves the time itself.
const TrueTimeMark = 0x76657421

// The actions of a rule, besides those of errno.
const (
	allow  = unix.SECCOMP_RET_ALLOW
	notify = unix.SECCOMP_RET_USER_NOTIF // pause the call for the recorder
)

// errno returns the action that skips a call and makes it return code. Zero makes it seem to succeed.
func errno(code unix.Errno) uint32 { return unix.SECCOMP_RET_ERRNO | uint32(code) }

// Filter assembles the seccomp program for a sandbox.
func Filter(mode box.Mode) ([]bpf.RawInstruction, error) {
	rules := confinementRules(mode)
	if mode.Notifies() {
		rules = append(rules, recordingRules(mode)...)
	}
	if mode.Clock {
		rules = append(rules, clockRules()...)
	}
	for i, r := range rules {
		if r.action == notify && mode.Traced {
			rules[i].action = unix.SECCOMP_RET_TRACE
		}
	}
	return assemble(rules)
}

// confinementRules refuse what no sandbox may do.
func confinementRules(mode box.Mode) []rule {
	refuse := errno(unix.EPERM)
	if mode.Notifies() {
		refuse = notify // the recorder notes the attempt and then fails it
	}
	const initPID = 1
	rules := []rule{
		on(unix.SYS_CLONE, allow, argBits(0, NewNamespaces, 0)),
		on(unix.SYS_CLONE, refuse),
		// A process that is not dumpable hides its descriptors from the recorder.
		on(unix.SYS_PRCTL, errno(0), argIs(0, unix.PR_SET_DUMPABLE)),
		// In a container the recorder has the command's own user, and could be starved of descriptors.
		on(unix.SYS_PRLIMIT64, errno(unix.EPERM), argIs(0, initPID)),
	}
	rules = append(rules, socketRules(refuse)...)
	for _, call := range slices.Sorted(maps.Keys(Refused)) {
		rules = append(rules, on(call, refuse))
	}
	for _, call := range unimplemented {
		rules = append(rules, on(call, errno(unix.ENOSYS)))
	}
	return rules
}

// socketRules allow only Unix, routing, TCP and UDP sockets. They list what is allowed because some families,
// such as vsock, ignore the network namespace.
func socketRules(refuse uint32) []rule {
	family := func(value uint32) condition { return argIs(0, value) }
	protocol := func(value uint32) condition { return argIs(2, value) }
	stream := argBits(1, SocketTypeMask, unix.SOCK_STREAM)
	datagram := argBits(1, SocketTypeMask, unix.SOCK_DGRAM)
	rules := []rule{
		on(unix.SYS_SOCKET, allow, family(unix.AF_UNIX)),
		on(unix.SYS_SOCKET, allow, family(unix.AF_NETLINK), protocol(unix.NETLINK_ROUTE)),
		on(unix.SYS_SOCKET, errno(unix.EPROTONOSUPPORT), family(unix.AF_NETLINK)),
		on(unix.SYS_SOCKETPAIR, allow, family(unix.AF_UNIX)),
		on(unix.SYS_SOCKETPAIR, errno(unix.EAFNOSUPPORT)),
	}
	for _, internet := range []condition{family(unix.AF_INET), family(unix.AF_INET6)} {
		rules = append(rules,
			on(unix.SYS_SOCKET, allow, internet, stream, protocol(0)),
			on(unix.SYS_SOCKET, allow, internet, stream, protocol(unix.IPPROTO_TCP)),
			on(unix.SYS_SOCKET, allow, internet, datagram, protocol(0)),
			on(unix.SYS_SOCKET, allow, internet, datagram, protocol(unix.IPPROTO_UDP)))
	}
	return append(rules,
		// Go tries multipath TCP for every listener, so this is not worth a note.
		on(unix.SYS_SOCKET, errno(unix.EPROTONOSUPPORT), protocol(unix.IPPROTO_MPTCP)),
		on(unix.SYS_SOCKET, refuse))
}

// recordingRules pause the calls that name an address or a program. Under Record they also pause those that name any
// file, and under Writes those that change one.
func recordingRules(mode box.Mode) []rule {
	rules := []rule{
		on(unix.SYS_SENDTO, allow, argIsNull(4)...), // with no address, it goes where connect has said
		on(unix.SYS_CONNECT, notify),
		on(unix.SYS_BIND, notify),
		on(unix.SYS_SENDTO, notify),
		on(unix.SYS_SENDMSG, notify),
		on(unix.SYS_SENDMMSG, notify),
	}
	for _, call := range slices.Sorted(maps.Keys(Files)) {
		file := Files[call]
		if file.Op == Open && (mode.WithoutReads || mode.Writes) {
			rules = append(rules, on(call, allow, argBits(uint32(file.Extra), WriteFlags, 0)))
		}
		if file.Op == OpenHow && mode.Writes { // a filter cannot read its flags, and programs fall back on openat
			rules = append(rules, on(call, errno(unix.ENOSYS)))
		}
		if mode.Record || mode.Writes || file.Op == Exec {
			rules = append(rules, on(call, notify))
		}
	}
	return rules
}

// clockRules pause the calls that read the clock or wait on it.
func clockRules() []rule {
	return []rule{
		on(unix.SYS_FUTEX, allow, argIsNull(3)...), // it has no deadline
		on(unix.SYS_FUTEX, notify, argBits(1, FutexCommandMask, FutexWaitBitset)),
		on(unix.SYS_CLOCK_GETTIME, allow, argIs(2, TrueTimeMark)),
		on(unix.SYS_CLOCK_GETTIME, notify),
		on(unix.SYS_GETTIMEOFDAY, allow, argIs(2, TrueTimeMark)),
		on(unix.SYS_GETTIMEOFDAY, notify),
		on(Time, notify),
		on(unix.SYS_NANOSLEEP, notify),
		on(unix.SYS_CLOCK_NANOSLEEP, notify),
	}
}
