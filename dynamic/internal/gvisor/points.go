package gvisor

import (
	"encoding/binary"
	"errors"
	"fmt"
	"path"
	"regexp"
	"strings"

	"golang.org/x/sys/unix"
	"google.golang.org/protobuf/proto"
	pb "gvisor.dev/gvisor/pkg/sentry/seccheck/points/points_go_proto"

	"vet.invalid/vet/dynamic/internal/syscalls"
	"vet.invalid/vet/dynamic/internal/trace"
)

const (
	// headerSize is the least length of a message's header: its own size (2 bytes), the message's type (2), and how
	// many points were dropped so far (4).
	headerSize = 8
	agentPID   = 1
	// These bound the memory that a server can make the host use.
	maxWaitingReads = 100_000
	maxPIDs         = 1 << 16
)

// read is a file that was opened for reading, or looked for.
type read struct {
	by    trace.Process
	named string
	flags uint32
	errno unix.Errno
}

// pointDecoder turns gVisor's trace points into reads. It follows clones and execs, to say who made each.
type pointDecoder struct {
	processes map[int32]trace.Process // by pid, modulo maxPIDs
	dropped   uint32                  // by runsc, so far
	reads     []read                  // since the last take
	lost      int                     // since the last take
}

func newPointDecoder() *pointDecoder { return &pointDecoder{processes: map[int32]trace.Process{}} }

// take returns the reads since the last time, and how many points went missing.
func (d *pointDecoder) take() (reads []read, lost int) {
	reads = d.reads
	lost = d.lost
	d.reads = nil
	d.lost = 0
	return reads, lost
}

// add takes in one message. One that cannot be decoded counts as lost.
func (d *pointDecoder) add(message []byte) {
	if d.decode(message) != nil {
		d.lost++
	}
}

var errShortMessage = errors.New("a short message")

func (d *pointDecoder) decode(message []byte) error {
	if len(message) < headerSize {
		return errShortMessage
	}
	bodyOffset := int(binary.LittleEndian.Uint16(message))
	kind := pb.MessageType(binary.LittleEndian.Uint16(message[2:]))
	dropped := binary.LittleEndian.Uint32(message[4:])
	if bodyOffset > len(message) {
		return errShortMessage
	}
	// Threads may send their counts out of order, so only a higher one is news.
	if dropped > d.dropped {
		d.lost += int(dropped - d.dropped)
		d.dropped = dropped
	}
	body := message[bodyOffset:]
	switch kind {
	case pb.MessageType_MESSAGE_SYSCALL_OPEN:
		return decodeAs(body, &pb.Open{}, d.onOpen)
	case pb.MessageType_MESSAGE_SENTRY_CLONE:
		return decodeAs(body, &pb.CloneInfo{}, d.onClone)
	case pb.MessageType_MESSAGE_SENTRY_EXEC:
		return decodeAs(body, &pb.ExecveInfo{}, d.onExec)
	default:
		return nil
	}
}

// decodeAs fills point from body, and passes it to use.
func decodeAs[Point proto.Message](body []byte, point Point, use func(Point)) error {
	if err := proto.Unmarshal(body, point); err != nil {
		return err
	}
	use(point)
	return nil
}

func (d *pointDecoder) onClone(point *pb.CloneInfo) {
	parent := point.GetContextData().GetThreadGroupId()
	child := point.GetCreatedThreadGroupId()
	if child == parent {
		return // it is only a new thread
	}
	d.processes[child%maxPIDs] = trace.Process{Parent: int(parent), Program: d.processes[parent%maxPIDs].Program}
}

func (d *pointDecoder) onExec(point *pb.ExecveInfo) {
	key := point.GetContextData().GetThreadGroupId() % maxPIDs
	d.processes[key] = trace.Process{Parent: d.processes[key].Parent, Program: point.GetBinaryPath()}
}

func (d *pointDecoder) onOpen(point *pb.Open) {
	pid := point.GetContextData().GetThreadGroupId()
	// An open that could change the file was paused, and recorded then. One with O_PATH gives no access.
	isPlainRead := point.GetFlags()&(syscalls.WriteFlags|unix.O_PATH) == 0
	if pid == agentPID || point.GetPathname() == "" || !isPlainRead {
		return
	}
	if len(d.reads) == maxWaitingReads {
		d.lost++
		return
	}
	by := d.processes[pid%maxPIDs]
	by.PID = int(pid)
	d.reads = append(d.reads, read{
		by:    by,
		named: openedPath(point),
		flags: point.GetFlags(),
		errno: unix.Errno(point.GetExit().GetErrorno()),
	})
}

// throughSelf matches the start of a path that means something else to each process, such as "/proc/self/" or
// "/dev/fd/". Its group is what remains of that below the process's own folder of /proc.
var throughSelf = regexp.MustCompile(`^/+(?:proc/+(?:thread-)?self/+|dev/+(fd/))`)

// openedPath returns an open's path in a form that means the same later, and to the agent, which will look it up.
func openedPath(point *pb.Open) string {
	cwd := point.GetContextData().GetCwd()
	named := point.GetPathname()
	if !path.IsAbs(named) {
		base := cwd
		if point.GetFd() != unix.AT_FDCWD {
			base = point.GetFdPath()
		}
		named = strings.TrimSuffix(base, "/") + "/" + named
	}
	ownProc := fmt.Sprint("/proc/", point.GetContextData().GetThreadGroupId())
	named = throughSelf.ReplaceAllString(named, ownProc+"/$1")
	if rest, found := strings.CutPrefix(named, ownProc+"/cwd/"); found {
		return cwd + "/" + rest
	}
	return named
}
