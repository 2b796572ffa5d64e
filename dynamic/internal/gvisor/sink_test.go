package gvisor

import (
	"encoding/binary"
	"net"
	"slices"
	"testing"

	"golang.org/x/sys/unix"
	"google.golang.org/protobuf/proto"
	pb "gvisor.dev/gvisor/pkg/sentry/seccheck/points/points_go_proto"

	"vet.invalid/vet/dynamic/internal/recorder"
	"vet.invalid/vet/dynamic/internal/trace"
)

// messageOf encodes a trace point as runsc does.
func messageOf(kind pb.MessageType, dropped uint32, point proto.Message) []byte {
	header := binary.LittleEndian.AppendUint32([]byte{headerSize, 0, byte(kind), 0}, dropped)
	message, _ := proto.MarshalOptions{}.MarshalAppend(header, point)
	return message
}

func by(pid int32) *pb.ContextData { return &pb.ContextData{ThreadGroupId: pid, Cwd: "/app"} }

func TestPointsBecomeReadsAndEachThatIsDroppedIsCounted(t *testing.T) {
	s := &sink{}
	dir := t.TempDir()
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
	const (
		clone = pb.MessageType_MESSAGE_SENTRY_CLONE
		exec  = pb.MessageType_MESSAGE_SENTRY_EXEC
		open  = pb.MessageType_MESSAGE_SYSCALL_OPEN
	)
	notFound := &pb.Exit{Errorno: int64(unix.ENOENT)}
	for _, message := range [][]byte{
		messageOf(clone, 0, &pb.CloneInfo{ContextData: by(7), CreatedThreadGroupId: 9}),
		messageOf(exec, 0, &pb.ExecveInfo{ContextData: by(9), BinaryPath: "/usr/bin/cat"}),
		messageOf(open, 0, &pb.Open{ContextData: by(9), Fd: unix.AT_FDCWD, Pathname: "../key"}),
		messageOf(open, 3, &pb.Open{ContextData: by(agentPID), Pathname: "/proc"}),
		messageOf(open, 3, &pb.Open{ContextData: by(9), Fd: 4, FdPath: "/etc", Pathname: "shadow", Exit: notFound}),
		[]byte("torn"),
	} {
		_, _ = runsc.Write(message)
	}

	cat := trace.Process{PID: 9, Parent: 7, Program: "/usr/bin/cat"}
	want := []read{{by: cat, named: "/app/../key"}, {by: cat, named: "/etc/shadow", errno: unix.ENOENT}}
	if reads, lost := s.take(); lost != 4 || !slices.Equal(reads, want) {
		t.Errorf("%d lost, and these reads: %v", lost, reads)
	}
}

func TestAnOpenedPathMeansTheSameToAnotherProcess(t *testing.T) {
	for named, want := range map[string]string{
		"/proc/self/environ":       "/proc/9/environ",
		"//proc//thread-self/fd/3": "/proc/9/fd/3",
		"/dev/fd/3/key":            "/proc/9/fd/3/key",
		"/proc/self/cwd/key":       "/app/key",
		"/proc/selfish/key":        "/proc/selfish/key",
		"proc/self/key":            "/app/proc/self/key",
	} {
		if got := openedPath(&pb.Open{ContextData: by(9), Fd: unix.AT_FDCWD, Pathname: named}); got != want {
			t.Errorf("%s: got %s, want %s", named, got, want)
		}
	}
}

func TestRecordRead(t *testing.T) {
	link := recorder.Place{Followed: "/data/key", Located: "/data/link"}
	gone := recorder.Place{Located: "/proc/9/fd/3/key"}
	for _, c := range []struct {
		read   read
		place  recorder.Place
		logged []string
		lost   int
	}{
		{read{named: "/data/link"}, link, []string{"read /data/key"}, 0},
		{read{named: "/data/link", flags: unix.O_NOFOLLOW}, link, []string{"read /data/link"}, 0},
		{read{named: "/data/link", flags: unix.O_DIRECTORY}, link, []string{"list /data/key"}, 0},
		{read{named: gone.Located}, gone, nil, 1},
		{read{named: gone.Located, errno: unix.ENOENT}, gone, nil, 0},
	} {
		log := trace.NewLog()
		recordRead(log, c.read, c.place)
		events, lost := log.Events()
		var logged []string
		for _, event := range events {
			logged = append(logged, string(event.Kind)+" "+event.Path)
		}
		if !slices.Equal(logged, c.logged) || lost != c.lost {
			t.Errorf("%+v: %d lost, and %q logged", c.read, lost, logged)
		}
	}
}
