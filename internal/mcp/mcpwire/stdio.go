package mcpwire

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
)

// Stdio carries one message on each line of a process's standard streams.
type Stdio struct {
	in      io.Writer
	out     io.Reader
	writing chan struct{} // a lock on in, for which the wait can be given up
}

// NewStdio returns a transport that writes to a server's input and reads its output.
func NewStdio(in io.Writer, out io.Reader) *Stdio {
	return &Stdio{in: in, out: out, writing: make(chan struct{}, 1)}
}

// Serve implements Transport.
func (s *Stdio) Serve(deliver func([]byte)) error {
	lines := newLineScanner(s.out)
	for lines.Scan() {
		deliver(lines.Bytes())
	}
	return whyEnded(lines)
}

func newLineScanner(stream io.Reader) *bufio.Scanner {
	lines := bufio.NewScanner(stream)
	lines.Buffer(make([]byte, 64<<10), MaxMessageBytes)
	// ScanLines alone would search a long line from its start after every read.
	searched := 0
	lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		if !atEOF && bytes.IndexByte(data[searched:], '\n') < 0 {
			searched = len(data)
			return 0, nil, nil
		}
		searched = 0
		return bufio.ScanLines(data, atEOF)
	})
	return lines
}

// whyEnded returns the error for a stream that has no more lines.
func whyEnded(lines *bufio.Scanner) error {
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("%w: it sent a message larger than %d MiB", ErrClosed, MaxMessageBytes>>20)
	}
	return ErrClosed
}

// Send implements Transport. It gives up on a server that has stopped reading.
func (s *Stdio) Send(ctx context.Context, message []byte) error {
	select {
	case s.writing <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	written := make(chan error, 1)
	go func() {
		_, err := s.in.Write(message)
		<-s.writing
		written <- err
	}()
	select {
	case err := <-written:
		if err != nil {
			return ErrClosed
		}
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
