package transport

import (
	"bytes"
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

// ServeStdio serves one client, until it leaves or its session ends.
func ServeStdio(open Open, in io.Reader, out io.Writer) error {
	var writing sync.Mutex
	s, err := open(func(line []byte, _ string) {
		writing.Lock()
		defer writing.Unlock()
		_, _ = out.Write(line) // A client that is gone has closed the input too, which ends the session.
	})
	if err != nil {
		return err
	}
	go readClient(s, in)
	return s.Wait()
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
