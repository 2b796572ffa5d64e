// Package backend connects a session to its server, which runs in a sandbox of its own or is remote.
package backend

import (
	"context"
	"io"
	"net/http"
	"sync"

	"vet.invalid/vet/gateway/internal/jsonrpc"
	"vet.invalid/vet/internal/mcp/mcpwire"
)

// wire carries messages to a server and lines back, by one of MCP's transports.
type wire interface {
	Send(m jsonrpc.Message) error
	// read hands on each line from the server, and returns why there are no more.
	read(deliver func(line []byte)) error
}

// stdioWire is a server's standard streams.
type stdioWire struct {
	writing sync.Mutex
	stdin   io.Writer
	stdout  io.Reader
}

func (w *stdioWire) Send(m jsonrpc.Message) error {
	w.writing.Lock()
	defer w.writing.Unlock()
	_, err := w.stdin.Write(m.Line())
	return err
}

func (w *stdioWire) read(deliver func(line []byte)) error {
	return mcpwire.NewStdio(nil, w.stdout).Serve(deliver)
}

// httpWire is either of the HTTP transports.
type httpWire struct {
	life      context.Context //nolint:containedctx // it is the connection's own
	transport *mcpwire.HTTP
	failed    func(id string, reason error)
}

// endpoint is where and how a server is reached over HTTP.
type endpoint struct {
	url    string
	client *http.Client
	header http.Header
}

func newHTTPWire(ctx context.Context, to endpoint, failed func(id string, reason error)) *httpWire {
	return &httpWire{life: ctx, transport: mcpwire.NewHTTP(ctx, to.client, to.url, to.header), failed: failed}
}

// Send does not wait for a request to be taken, because a server may hold back even its headers until
// the call is done. It does wait for a greeting, whose headers name the session for all that follows.
func (w *httpWire) Send(m jsonrpc.Message) error {
	if !m.IsRequest() || m.Method == "initialize" {
		return w.transport.Relay(w.life, m.Raw)
	}
	go func() {
		if err := w.transport.Relay(w.life, m.Raw); err != nil {
			w.failed(m.ID, err)
		}
	}()
	return nil
}

func (w *httpWire) read(deliver func(line []byte)) error { return w.transport.Serve(deliver) }
