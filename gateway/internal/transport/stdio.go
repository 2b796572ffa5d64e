package transport

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"vet.invalid/vet/gateway/internal/jsonrpc"
	"vet.invalid/vet/gateway/internal/session"
	"vet.invalid/vet/internal/mcp/mcpwire"
)

// lastRepliesWait is for a client that writes its requests and then closes its side, as a pipe does.
const lastRepliesWait = 10 * time.Second

// lastWriteWait is how long a client that has stopped reading can keep vet from ending when it is told to.
const lastWriteWait = time.Second

// ServeStdio serves one client, until it leaves or its session ends. The session must end with ctx.
func ServeStdio(ctx context.Context, open Open, in io.Reader, out io.Writer) error {
	output := newOutput(out)
	defer output.abandon()
	s, err := open(func(line []byte, _ string) { output.write(line) })
	if err != nil {
		return err
	}
	go readClient(s, in)
	go func() {
		<-s.Done()
		select {
		case <-ctx.Done():
			time.Sleep(lastWriteWait)
		case <-time.After(writeLimit):
		case <-output.abandoned:
		}
		output.abandon()
	}()
	return s.Wait()
}

// output writes to a client. A write to a full pipe cannot be interrupted, but the wait for it can be given up.
type output struct {
	lines     chan []byte
	written   chan struct{}
	abandoned chan struct{}
	abandon   func()
	turn      sync.Mutex
}

func newOutput(out io.Writer) *output {
	o := &output{lines: make(chan []byte), written: make(chan struct{}, 1), abandoned: make(chan struct{})}
	o.abandon = sync.OnceFunc(func() { close(o.abandoned) })
	go func() {
		for {
			select {
			case line := <-o.lines:
				_, _ = out.Write(line) // A client that is gone has closed the input too, which ends the session.
				o.written <- struct{}{}
			case <-o.abandoned:
				return
			}
		}
	}()
	return o
}

// write returns once a line is written, or the output is abandoned.
func (o *output) write(line []byte) {
	o.turn.Lock()
	defer o.turn.Unlock()
	select {
	case o.lines <- line:
	case <-o.abandoned:
		return
	}
	select {
	case <-o.written:
	case <-o.abandoned:
	}
}

// readClient passes each line of in to a session, and ends the session after the last.
func readClient(s Session, in io.Reader) {
	err := mcpwire.NewStdio(nil, in).Serve(func(line []byte) {
		if message := jsonrpc.TrimLine(line); len(message) > 0 {
			s.FromClient(bytes.Clone(message))
		}
	})
	isTooLarge := err != mcpwire.ErrClosed && errors.Is(err, mcpwire.ErrClosed) //nolint:errorlint // only then wrapped
	if isTooLarge {
		s.End(fmt.Errorf("the client sent a message larger than %d MiB", mcpwire.MaxMessageBytes>>20))
	}
	deadline := time.Now().Add(lastRepliesWait)
	for s.OwesReply() && time.Now().Before(deadline) {
		time.Sleep(5 * time.Millisecond)
	}
	s.End(session.ErrClientLeft)
}
