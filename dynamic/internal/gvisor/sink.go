package gvisor

import (
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
	"google.golang.org/protobuf/proto"
	pb "gvisor.dev/gvisor/pkg/sentry/seccheck/points/points_go_proto"

	"vet.invalid/vet/internal/files/workdir"
)

const (
	sessionFile = "session.json"
	socketFile  = "points"
	// sessionFormat is runsc's configuration. Without retries, runsc drops a point whenever the socket is full.
	sessionFormat = `{"trace_session": {"name": "Default", "points": [%s],
		"sinks": [{"name": "remote", "config": {"endpoint": "` + socketFile + `", "retries": 3000}}]}}`

	wireVersion = 1
)

var wantedPoints = []string{
	`{"name": "syscall/open/exit", "context_fields": ["group_id", "cwd"]}`,
	`{"name": "syscall/openat/exit", "context_fields": ["group_id", "cwd"], "optional_fields": ["fd_path"]}`,
	`{"name": "sentry/clone", "context_fields": ["group_id"]}`,
	`{"name": "sentry/execve", "context_fields": ["group_id"]}`,
}

// sink receives gVisor's trace points, which runsc sends to a socket.
type sink struct {
	listener *net.UnixListener

	lock    sync.Mutex
	conn    syscall.RawConn // nil until runsc has connected
	buffer  []byte
	decoder *pointDecoder
}

// listen makes the socket in a folder, and beside it the file that tells runsc what to send there.
func (s *sink) listen(dir string) error {
	s.buffer = make([]byte, 1<<20)
	s.decoder = newPointDecoder()
	var err error
	if s.listener, err = workdir.ListenIn(dir, socketFile, "unixpacket"); err != nil {
		return err
	}
	go s.serve()
	session := fmt.Sprintf(sessionFormat, strings.Join(wantedPoints, ","))
	return os.WriteFile(dir+"/"+sessionFile, []byte(session), 0o600)
}

// serve takes one connection, answers its handshake, and reads until runsc hangs up.
func (s *sink) serve() {
	conn, err := s.listener.AcceptUnix()
	if err != nil {
		return
	}
	defer conn.Close()
	theirHandshake := make([]byte, 10<<10)
	if _, err := conn.Read(theirHandshake); err != nil {
		return
	}
	raw, _ := conn.SyscallConn()
	s.lock.Lock()
	s.conn = raw
	s.lock.Unlock()
	ourHandshake, _ := proto.Marshal(&pb.Handshake{Version: wireVersion})
	if _, err := conn.Write(ourHandshake); err != nil {
		return
	}
	_ = raw.Read(s.drain)
}

// drain decodes what has arrived, without waiting for more, and reports whether runsc has hung up.
func (s *sink) drain(fd uintptr) (hungUp bool) {
	s.lock.Lock()
	defer s.lock.Unlock()
	for {
		size, err := unix.Read(int(fd), s.buffer)
		switch {
		case errors.Is(err, unix.EINTR):
			continue
		case errors.Is(err, unix.EAGAIN):
			return false
		case err != nil || size == 0:
			return true
		}
		s.decoder.add(s.buffer[:size])
	}
}

// catchUp decodes what is still in the socket, and reports whether there is a connection.
func (s *sink) catchUp() (connected bool) {
	s.lock.Lock()
	conn := s.conn
	s.lock.Unlock()
	if conn == nil {
		return false
	}
	return conn.Control(func(fd uintptr) { s.drain(fd) }) == nil
}

// take returns all that runsc has sent since the last time, and how many points went missing.
func (s *sink) take() (reads []read, lost int) {
	connected := s.catchUp()
	s.lock.Lock()
	defer s.lock.Unlock()
	reads, lost = s.decoder.take()
	if !connected {
		lost++ // a sink that hears nothing must not pass for a quiet server
	}
	return reads, lost
}

// close stops listening. It does nothing for a nil sink.
func (s *sink) close() {
	if s != nil && s.listener != nil {
		_ = s.listener.Close()
	}
}
