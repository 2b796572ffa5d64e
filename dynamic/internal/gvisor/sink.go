package gvisor

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"os"
	"path"
	"regexp"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
	"google.golang.org/protobuf/proto"
	pb "gvisor.dev/gvisor/pkg/sentry/seccheck/points/points_go_proto"

	"vet.invalid/vet/dynamic/internal/syscalls"
	"vet.invalid/vet/dynamic/internal/trace"
	"vet.invalid/vet/internal/files/workdir"
)

const (
	sessionFile = "session.json"
	socketFile  = "points"
	// Without retries, runsc drops a point whenever the socket is full.
	session = `{"trace_session": {"name": "Default", "points": [%s],
		"sinks": [{"name": "remote", "config": {"endpoint": "` + socketFile + `", "retries": 3000}}]}}`

	wireVersion = 1
	headerSize  = 8 // its own size, the message's type, and how many points were dropped so far
	agentPID    = 1
	maxWaiting  = 100_000
	maxPIDs     = 1 << 16
)

var points = []string{
	`{"name": "syscall/open/exit", "context_fields": ["group_id", "cwd"]}`,
	`{"name": "syscall/openat/exit", "context_fields": ["group_id", "cwd"], "optional_fields": ["fd_path"]}`,
	`{"name": "sentry/clone", "context_fields": ["group_id"]}`,
	`{"name": "sentry/execve", "context_fields": ["group_id"]}`,
}

// sink takes gVisor's trace points. A nil one takes none.
type sink struct {
	listener *net.UnixListener

	lock      sync.Mutex
	conn      syscall.RawConn
	buffer    []byte
	processes map[int32]trace.Process
	reads     []read
	dropped   uint32 // by runsc, so far
	lost      int    // since the last take
}

// read is a file that was opened for reading, or looked for.
type read struct {
	by    trace.Process
	named string
	flags uint32
	errno unix.Errno
}

func (s *sink) listen(dir string) (err error) {
	s.buffer, s.processes = make([]byte, 1<<20), map[int32]trace.Process{}
	if s.listener, err = workdir.ListenIn(dir, socketFile, "unixpacket"); err != nil {
		return err
	}
	go s.serve()
	return os.WriteFile(dir+"/"+sessionFile, fmt.Appendf(nil, session, strings.Join(points, ",")), 0o600)
}

func (s *sink) serve() {
	conn, err := s.listener.AcceptUnix()
	if err != nil {
		return
	}
	defer conn.Close()
	greeting, _ := proto.Marshal(&pb.Handshake{Version: wireVersion})
	if _, err := conn.Read(make([]byte, 10<<10)); err != nil {
		return
	}
	raw, _ := conn.SyscallConn()
	s.lock.Lock()
	s.conn = raw
	s.lock.Unlock()
	if _, err := conn.Write(greeting); err == nil {
		_ = raw.Read(s.drain)
	}
}

// drain takes in what has arrived, and reports whether runsc has hung up.
func (s *sink) drain(fd uintptr) (over bool) {
	s.lock.Lock()
	defer s.lock.Unlock()
	for {
		size, err := unix.Read(int(fd), s.buffer)
		if errors.Is(err, unix.EINTR) {
			continue
		} else if err != nil || size == 0 {
			return !errors.Is(err, unix.EAGAIN)
		}
		if s.decode(s.buffer[:size]) != nil {
			s.lost++
		}
	}
}

func (s *sink) decode(message []byte) error {
	if len(message) < headerSize || int(binary.LittleEndian.Uint16(message)) > len(message) {
		return errors.New("a short message")
	}
	dropped := binary.LittleEndian.Uint32(message[4:])
	if dropped > s.dropped { // threads may send their counts out of order
		s.lost, s.dropped = s.lost+int(dropped-s.dropped), dropped
	}
	body := message[binary.LittleEndian.Uint16(message):]
	switch pb.MessageType(binary.LittleEndian.Uint16(message[2:])) {
	case pb.MessageType_MESSAGE_SYSCALL_OPEN:
		return decodeAs(body, &pb.Open{}, s.opened)
	case pb.MessageType_MESSAGE_SENTRY_CLONE:
		return decodeAs(body, &pb.CloneInfo{}, func(point *pb.CloneInfo) {
			if parent, child := point.GetContextData().GetThreadGroupId(), point.GetCreatedThreadGroupId(); child != parent {
				s.processes[child%maxPIDs] = trace.Process{Parent: int(parent), Program: s.processes[parent%maxPIDs].Program}
			}
		})
	case pb.MessageType_MESSAGE_SENTRY_EXEC:
		return decodeAs(body, &pb.ExecveInfo{}, func(point *pb.ExecveInfo) {
			pid := point.GetContextData().GetThreadGroupId() % maxPIDs
			s.processes[pid] = trace.Process{Parent: s.processes[pid].Parent, Program: point.GetBinaryPath()}
		})
	default:
		return nil
	}
}

func decodeAs[Point proto.Message](body []byte, point Point, use func(Point)) error {
	err := proto.Unmarshal(body, point)
	if err == nil {
		use(point)
	}
	return err
}

var throughSelf = regexp.MustCompile(`^/+(?:proc/+(?:thread-)?self/+|dev/+(fd/))`)

func (s *sink) opened(point *pb.Open) {
	context, named := point.GetContextData(), point.GetPathname()
	// An open that could change the file was paused, and recorded then.
	if context.GetThreadGroupId() == agentPID || named == "" || point.GetFlags()&(syscalls.WriteFlags|unix.O_PATH) != 0 {
		return
	}
	if base := context.GetCwd(); !path.IsAbs(named) {
		if point.GetFd() != unix.AT_FDCWD {
			base = point.GetFdPath()
		}
		named = strings.TrimSuffix(base, "/") + "/" + named
	}
	// The path is looked up later, and by another process.
	own := fmt.Sprint("/proc/", context.GetThreadGroupId())
	named = throughSelf.ReplaceAllString(named, own+"/$1")
	if rest, found := strings.CutPrefix(named, own+"/cwd/"); found {
		named = context.GetCwd() + "/" + rest
	}
	if len(s.reads) == maxWaiting {
		s.lost++
		return
	}
	by := s.processes[context.GetThreadGroupId()%maxPIDs]
	by.PID = int(context.GetThreadGroupId())
	s.reads = append(s.reads, read{by, named, point.GetFlags(), unix.Errno(point.GetExit().GetErrorno())})
}

// take returns all that runsc has sent since the last time, and how many points went missing.
func (s *sink) take() (reads []read, lost int) {
	s.lock.Lock()
	conn := s.conn
	s.lock.Unlock()
	// A sink that is not connected hears nothing, which must not pass for a quiet server.
	over := conn == nil || conn.Control(func(fd uintptr) { s.drain(fd) }) != nil
	s.lock.Lock()
	defer s.lock.Unlock()
	if reads, lost, s.reads, s.lost = s.reads, s.lost, nil, 0; over {
		lost++
	}
	return reads, lost
}

func (s *sink) close() {
	if s != nil && s.listener != nil {
		_ = s.listener.Close()
	}
}
