// Package backend connects a session to its server, which runs in a sandbox of its own or is remote.
package backend

import (
	"context"
	"io"
	"net/http"
	"sync"
	"time"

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

// waitLimit bounds what Send waits for, since the client is not read meanwhile.
const waitLimit = time.Minute

// httpWire is either of the HTTP transports.
type httpWire struct {
	life     context.Context //nolint:containedctx // it is the connection's own
	relay    *mcpwire.Relay
	failed   func(id string, reason error)
	inFlight sync.Map // for each request's id, the function that closes its stream
}

// endpoint is where and how a server is reached over HTTP.
type endpoint struct {
	url      string
	client   *http.Client
	header   http.Header
	schemaOf func(tool string) []byte
}

func newHTTPWire(ctx context.Context, to endpoint, failed func(id string, reason error)) *httpWire {
	relay := &mcpwire.Relay{HTTP: mcpwire.NewHTTP(ctx, to.client, to.url, to.header), SchemaOf: to.schemaOf}
	return &httpWire{life: ctx, relay: relay, failed: failed}
}

// Send does not wait for a request's reply. It does wait for a greeting's, which names the session.
func (w *httpWire) Send(m jsonrpc.Message) error {
	if m.Method == "notifications/cancelled" {
		defer w.closeStream(jsonrpc.CanonicalID(m.Fields.Object("params")["requestId"]))
	}
	if !m.IsRequest() || m.Method == "initialize" {
		ctx, cancel := context.WithTimeout(w.life, waitLimit)
		defer cancel()
		return w.relay.Pass(ctx, m.Raw)
	}
	ctx, cancel := context.WithCancel(w.life)
	w.inFlight.Store(m.ID, &cancel)
	go func() {
		defer cancel()
		defer w.inFlight.CompareAndDelete(m.ID, &cancel)
		if err := w.relay.Pass(ctx, m.Raw); err != nil && ctx.Err() == nil {
			w.failed(m.ID, err)
		}
	}()
	return nil
}

// closeStream is how a request is cancelled in the modern revision.
func (w *httpWire) closeStream(id string) {
	if cancel, isInFlight := w.inFlight.Load(id); isInFlight {
		(*cancel.(*context.CancelFunc))()
	}
}

func (w *httpWire) read(deliver func(line []byte)) error { return w.relay.Serve(deliver) }
