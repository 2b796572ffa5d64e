package gvisor

import (
	"encoding/binary"
	"net"
	"slices"
	"testing"

	"golang.org/x/sys/unix"
	"google.golang.org/protobuf/proto"
	pb "gvisor.dev/gvisor/pkg/sentry/seccheck/points/points_go_proto"

	"vet.invalid/vet/dynamic/internal/trace"
)

func TestPointsBecomeReadsAndEachThatIsDroppedIsCounted(t *testing.T) {
	s, dir := &sink{}, t.TempDir()
	if err := s.listen(dir); err != nil {
		t.Fatal(err)
	}
	defer s.close()
	if _, lost := s.take(); lost == 0 {
		t.Error("a sink that runsc never joined passes for a quiet one")
	}
	t.Chdir(dir)
	runsc, err := net.Dial("unixpacket", socketFile)
	if err != nil {
		t.Fatal(err)
	}
	defer runsc.Close()
	greeting, _ := proto.Marshal(&pb.Handshake{Version: wireVersion})
	_, _ = runsc.Write(greeting)
	if _, err := runsc.Read(make([]byte, 100)); err != nil {
		t.Fatal(err)
	}
	send := func(kind pb.MessageType, dropped uint32, point proto.Message) {
		header := binary.LittleEndian.AppendUint32([]byte{headerSize, 0, byte(kind), 0}, dropped)
		message, _ := proto.MarshalOptions{}.MarshalAppend(header, point)
		_, _ = runsc.Write(message)
	}
	by := func(pid int32) *pb.ContextData { return &pb.ContextData{ThreadGroupId: pid, Cwd: "/app"} }
	send(pb.MessageType_MESSAGE_SENTRY_CLONE, 0, &pb.CloneInfo{ContextData: by(7), CreatedThreadGroupId: 9})
	send(pb.MessageType_MESSAGE_SENTRY_EXEC, 0, &pb.ExecveInfo{ContextData: by(9), BinaryPath: "/usr/bin/cat"})
	send(pb.MessageType_MESSAGE_SYSCALL_OPEN, 0, &pb.Open{ContextData: by(9), Fd: unix.AT_FDCWD, Pathname: "../key"})
	send(pb.MessageType_MESSAGE_SYSCALL_OPEN, 3, &pb.Open{ContextData: by(agentPID), Pathname: "/proc"})
	send(pb.MessageType_MESSAGE_SYSCALL_OPEN, 3, &pb.Open{ContextData: by(9), Fd: 4, FdPath: "/etc", Pathname: "shadow", Exit: &pb.Exit{Errorno: int64(unix.ENOENT)}})
	_, _ = runsc.Write([]byte("torn"))

	cat := trace.Process{PID: 9, Parent: 7, Program: "/usr/bin/cat"}
	if reads, lost := s.take(); lost != 4 || !slices.Equal(reads, []read{{cat, "/app/../key", 0, 0}, {cat, "/etc/shadow", 0, unix.ENOENT}}) {
		t.Errorf("%d lost, and these reads: %v", lost, reads)
	}
}
