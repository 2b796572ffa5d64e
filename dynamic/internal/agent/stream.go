package agent

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/yamux"
)

const maxMessageBytes = 16 << 20

// yamuxConfig sets up the streams that share the one connection between the host and the agent.
func yamuxConfig() *yamux.Config {
	config := yamux.DefaultConfig()
	config.EnableKeepAlive = false
	config.LogOutput = io.Discard
	config.ConnectionWriteTimeout = 5 * time.Minute
	config.StreamCloseTimeout = 0 // a command's input may be closed long before its output
	return config
}

// stream carries messages, each a line of JSON, and perhaps afterwards plain bytes.
type stream struct {
	net.Conn
	reader           *bufio.Reader
	reading, writing sync.Mutex
	closed           atomic.Bool
}

func newStream(conn net.Conn) *stream {
	s := &stream{Conn: conn}
	s.reader = bufio.NewReader(unbuffered{s})
	return s
}

// unbuffered fills a stream's buffer. It stops reading once the stream is closed.
type unbuffered struct{ *stream }

func (u unbuffered) Read(data []byte) (int, error) {
	u.reading.Lock()
	defer u.reading.Unlock()
	if u.closed.Load() {
		return 0, net.ErrClosed
	}
	n, err := u.Conn.Read(data)
	if errors.Is(err, yamux.ErrTimeout) {
		err = os.ErrDeadlineExceeded // as from any other connection
	}
	return n, err
}

func (s *stream) Read(data []byte) (int, error) { return s.reader.Read(data) }

// CloseWrite closes the sending half, which is all that yamux does on a Close.
func (s *stream) CloseWrite() error { return s.Conn.Close() }

// Close closes both halves. Whatever more the other end sends is thrown away, or that end would wait for ever.
func (s *stream) Close() error {
	if s.closed.Swap(true) {
		return nil
	}
	longAgo := time.Unix(1, 0)
	err := errors.Join(s.SetDeadline(longAgo), s.Conn.Close())
	go s.discardRest()
	return err
}

func (s *stream) discardRest() {
	s.reading.Lock() // this waits until the deadline has ended a read in progress
	_ = s.SetReadDeadline(time.Time{})
	s.reading.Unlock()
	_, _ = io.Copy(io.Discard, s.Conn)
}

func (s *stream) send(message any) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	return json.NewEncoder(s.Conn).Encode(message)
}

func (s *stream) receive(message any) error {
	var line bytes.Buffer
	for line.Len() < maxMessageBytes {
		part, err := s.reader.ReadSlice('\n')
		line.Write(part)
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		if err != nil {
			return err
		}
		return json.Unmarshal(line.Bytes(), message)
	}
	return errors.New("a message from the sandbox is too long")
}
