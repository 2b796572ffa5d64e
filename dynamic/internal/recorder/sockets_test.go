package recorder

import (
	"encoding/binary"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"vet.invalid/vet/dynamic/internal/trace"
)

// sockaddr returns the bytes of a struct sockaddr.
func sockaddr(family uint16, rest string) string {
	return string(binary.NativeEndian.AppendUint16(nil, family)) + rest
}

func TestInetAddress(t *testing.T) {
	const port, flow, loopback = "\x01\xbb", "\x00\x00\x00\x00", "\x7f\x00\x00\x01"
	zeros := strings.Repeat("\x00", 10)
	for _, c := range []struct {
		sockaddr string
		sending  bool
		want     string
	}{
		{sockaddr(unix.AF_INET, port+loopback), false, "127.0.0.1:443"},
		{sockaddr(unix.AF_INET6, port+flow+zeros+"\x00\x00\x00\x00\x00\x01"), false, "[::1]:443"},
		{sockaddr(unix.AF_INET6, port+flow+zeros+"\xff\xff"+loopback), false, "127.0.0.1:443"},
		{sockaddr(unix.AF_UNSPEC, port+loopback), true, "127.0.0.1:443"},
		{sockaddr(unix.AF_UNSPEC, port+loopback), false, ""}, // which disconnects a socket
		{sockaddr(unix.AF_INET, port+loopback[:3]), false, ""},
		{sockaddr(unix.AF_INET6, port+loopback), false, ""},
		{sockaddr(unix.AF_NETLINK, port+loopback), true, ""},
	} {
		got, ok := inetAddress([]byte(c.sockaddr), c.sending)
		if ok != (c.want != "") || ok && got.String() != c.want {
			t.Errorf("%q: got %v, want %q", c.sockaddr, got, c.want)
		}
	}
}

func TestUnixAddress(t *testing.T) {
	for name, want := range map[string]string{
		"/run/app.sock\x00junk": "/run/app.sock",
		"/no/terminator":        "/no/terminator",
		"\x00a\x00b\x00\x00":    "@a\x00b",
		"":                      "",
	} {
		if got := unixAddress([]byte(sockaddr(unix.AF_UNIX, name))); got != want {
			t.Errorf("%q: got %q, want %q", name, got, want)
		}
	}
}

func TestOnlyADatagramThatWouldLeaveIsReadFromTheCall(t *testing.T) {
	const noSocket = 9999
	f := newFakeCaller()
	parts := f.putWords(f.put("one "), 4, f.put("two"), 3)
	message := func(address string) []uint64 {
		return []uint64{f.put(sockaddr(unix.AF_INET, "\x00\x35"+address)), 8, parts, 2, 0, 0, 0, 0}
	}
	headers := f.putWords(slices.Concat(message("\x7f\x00\x00\x01"), message("\xc0\x00\x02\x01"))...)
	if got := f.call(unix.SYS_SENDMMSG, noSocket, headers, 2); got != proceeds {
		t.Errorf("the response is %+v", got)
	}
	expectEvents(t, f.recorder.Log,
		trace.Event{Kind: trace.Connect, Protocol: "udp", Host: "127.0.0.1", Port: 53},
		trace.Event{Kind: trace.Connect, Protocol: "udp", Host: "192.0.2.1", Port: 53},
		trace.Event{Kind: trace.Send, Protocol: "udp", Host: "192.0.2.1", Port: 53, Data: []byte("one two")})
}

func TestForbiddenCallsAreNamedAndFail(t *testing.T) {
	for _, c := range []struct {
		call uint32
		args []uint64
		want string
	}{
		{unix.SYS_MOUNT, nil, "mount"},
		{unix.SYS_CLONE, []uint64{unix.CLONE_NEWUSER}, "clone into a new namespace"},
		{unix.SYS_SOCKET, []uint64{unix.AF_VSOCK}, "vsock socket"},
		{unix.SYS_SOCKET, []uint64{unix.AF_INET, unix.SOCK_RAW, unix.IPPROTO_ICMP}, "ICMP socket"},
		{unix.SYS_SOCKET, []uint64{unix.AF_PACKET, unix.SOCK_DGRAM, unix.IPPROTO_ICMP}, "raw socket"},
		{unix.SYS_SOCKET, []uint64{unix.AF_INET, unix.SOCK_RAW | unix.SOCK_CLOEXEC}, "raw socket"},
		{unix.SYS_SOCKET, []uint64{unix.AF_INET, unix.SOCK_STREAM, 132}, "socket of family 2, protocol 132"},
	} {
		f := newFakeCaller()
		if got := f.call(c.call, c.args...); got != (response{errno: -int32(unix.EPERM)}) {
			t.Errorf("%s: the response is %+v", c.want, got)
		}
		expectEvents(t, f.recorder.Log, trace.Event{Kind: trace.Refused, Detail: c.want})
	}
}
