package gateway

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"vet.invalid/vet/internal/mcp/mcpwire"
)

// lastAnswersWait is for a client that writes its requests and then closes its side, as a pipe does.
const lastAnswersWait = 10 * time.Second

// ServeStdio serves one client, until it leaves or the server may no longer run.
func (g *Gateway) ServeStdio(ctx context.Context, reference string, in io.Reader, out io.Writer) error {
	s, err := g.admit(ctx, reference, "")
	if err != nil {
		return err
	}
	var writing sync.Mutex
	c, err := s.open(ctx, func(line []byte, _ string) {
		writing.Lock()
		defer writing.Unlock()
		_, _ = out.Write(line) // a client that is gone has closed the input too
	})
	if err != nil {
		return err
	}
	go func() {
		err := mcpwire.NewStdio(nil, in).Serve(func(line []byte) {
			if line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff"))); len(line) > 0 {
				c.fromClient(bytes.Clone(line))
			}
		})
		if err != mcpwire.ErrClosed && errors.Is(err, mcpwire.ErrClosed) { //nolint:errorlint // a wrapped one says more
			c.end(fmt.Errorf("the client sent a message larger than %d MiB", mcpwire.MaxMessageBytes>>20))
		}
		for began := time.Now(); c.isAwaited() && time.Since(began) < lastAnswersWait; {
			time.Sleep(5 * time.Millisecond)
		}
		c.end(errClientLeft)
	}()
	return c.wait()
}

func (c *session) isAwaited() bool {
	c.lock.Lock()
	defer c.lock.Unlock()
	for _, r := range c.pending {
		if r.greeted == nil && r.method != "subscriptions/listen" {
			return true
		}
	}
	return false
}
