package native

import (
	"io"
	"os"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// link is a channel between the supervisor and init.
type link struct{ ours, theirs *os.File }

func pipeOut() (link, error) {
	reader, writer, err := os.Pipe()

	return link{ours: reader, theirs: writer}, err
}

func pipeIn() (link, error) {
	l, err := pipeOut()
	return link{ours: l.theirs, theirs: l.ours}, err
}

func packets() (link, error) {
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return link{}, err
	}
	return link{os.NewFile(uintptr(fds[0]), "control"), os.NewFile(uintptr(fds[1]), "control")}, nil
}

// meter holds several streams to one limit.
type meter struct {
	limit    int64
	exceeded func()
	total    atomic.Int64
}

func (m *meter) count(stream io.Reader) io.Reader { return meteredReader{m, stream} }

type meteredReader struct {
	meter  *meter
	stream io.Reader
}

func (r meteredReader) Read(p []byte) (int, error) {
	n, err := r.stream.Read(p)
	if r.meter.total.Add(int64(n)) > r.meter.limit {
		r.meter.exceeded()
		return 0, io.EOF
	}
	return n, err
}

const tailBytes = 64 << 10

// tail keeps the end of a stream, where a program says why it failed.
type tail struct {
	lock sync.Mutex
	data []byte
}

func (t *tail) Write(p []byte) (int, error) {
	t.lock.Lock()
	defer t.lock.Unlock()
	t.data = append(t.data, p...)
	if len(t.data) > 2*tailBytes {
		t.data = append(t.data[:0], t.data[len(t.data)-tailBytes:]...)
	}
	return len(p), nil
}

func (t *tail) String() string {
	t.lock.Lock()
	defer t.lock.Unlock()
	return string(t.data)
}
