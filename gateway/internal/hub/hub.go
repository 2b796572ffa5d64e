// Package hub serves several servers as one. It answers lists from their signed surfaces, and passes each call to the
// session of the server that it is for, which starts at its first use and has all its own checks.
package hub

import (
	"context"
	"sync"
	"time"

	"vet.invalid/vet/gateway/internal/jsonrpc"
	"vet.invalid/vet/gateway/internal/session"
	"vet.invalid/vet/gateway/internal/signed"
	"vet.invalid/vet/gateway/internal/transport"
	"vet.invalid/vet/internal/mcp/labels"
	"vet.invalid/vet/internal/mcp/mcpwire"
)

// Server is an approved server, as one user may use it.
type Server struct {
	Surface *signed.Surface
	Labels  labels.ByTool
	// Show returns a definition as the user is to see it, or nil if they are not to.
	Show func(item signed.Item, definition []byte) []byte
	// Open starts it, for as long as ctx lasts.
	Open func(ctx context.Context, toClient session.Deliver) (transport.Session, error)
}

// Config says which servers a hub serves.
type Config struct {
	Names []string
	// Load returns a server if its approval is in force. It is called often, and so must be quick.
	Load func(ctx context.Context, name string) (*Server, error)
	// SearchAbove is the most tools that are listed. Beyond that, a tool to search them is.
	SearchAbove int
	StartLimit  time.Duration
	Version     string // of vet
	// Say tells the user why a server is left out, or has stopped.
	Say func(format string, values ...any)
}

// Hub is one client's session with several servers.
type Hub struct {
	config   Config
	prefixes []prefix
	toClient session.Deliver
	life     context.Context //nolint:containedctx // it is the session's own
	end      context.CancelCauseFunc
	workers  sync.WaitGroup

	lock      sync.Mutex
	greeting  jsonrpc.Object      // the params of the client's initialize
	running   map[string]*member  // by name
	pending   map[string]pending  // the client's requests, by id
	questions map[string]question // the servers' requests, by the id that the client was given
	said      map[string]string   // why each server was last left out
}

// New returns a session that ends with ctx. No server is started.
func New(ctx context.Context, toClient session.Deliver, config Config) *Hub {
	h := &Hub{
		config:    config,
		prefixes:  prefixesOf(config.Names, config.Say),
		toClient:  toClient,
		running:   map[string]*member{},
		pending:   map[string]pending{},
		questions: map[string]question{},
		said:      map[string]string{},
	}
	h.life, h.end = context.WithCancelCause(ctx)
	return h
}

// FromClient implements transport.Session.
func (h *Hub) FromClient(raw []byte) {
	m, err := jsonrpc.Parse(raw)
	switch {
	case err != nil:
		id := jsonrpc.CanonicalID(mcpwire.Envelope(raw)["id"])
		h.reply(jsonrpc.Errorf(id, jsonrpc.InvalidRequest, "the message was refused: %v", err))
	case m.IsRequest():
		h.request(m)
	case m.IsReply():
		h.answer(m)
	case m.Method == "notifications/cancelled":
		h.cancel(m)
	}
}

func (h *Hub) reply(m jsonrpc.Message) { h.toClient(m.Line(), m.ID) }

func (h *Hub) request(m jsonrpc.Message) {
	params := m.Fields.Object("params")
	list, isListing := signed.ListOf(m.Method)
	switch {
	case m.Method == "initialize" || m.Method == "server/discover":
		h.reply(jsonrpc.Result(m.ID, h.opening(m.Method, params)))
	case m.Method == "ping":
		h.reply(jsonrpc.Result(m.ID, completed(params, map[string]any{})))
	case isListing:
		h.reply(jsonrpc.Result(m.ID, cacheable(params, map[string]any{string(list): h.listing(list)})))
	case m.Method == "tools/call" && params.Text("name") == searchTool:
		h.reply(jsonrpc.TextResult(m.ID, h.search(params.Object("arguments")), false, jsonrpc.IsModern(params)))
	default:
		h.forward(m, params)
	}
}

// OwesReply implements transport.Session.
func (h *Hub) OwesReply() bool {
	h.lock.Lock()
	defer h.lock.Unlock()
	return len(h.pending) > 0
}

// SchemaOf implements transport.Session.
func (h *Hub) SchemaOf(tool string) []byte {
	name, own := h.split(tool)
	server, err := h.serverNamed(name)
	if err != nil {
		return nil
	}
	return server.Surface.SchemaOf(own)
}

// End implements transport.Session.
func (h *Hub) End(reason error) { h.end(reason) }

// Done implements transport.Session.
func (h *Hub) Done() <-chan struct{} { return h.life.Done() }

// Wait implements transport.Session.
func (h *Hub) Wait() error {
	<-h.life.Done()
	h.lock.Lock() // so that a server which is being started is among the workers
	reason := context.Cause(h.life)
	h.lock.Unlock()
	h.workers.Wait()
	if session.IsOrderly(reason) {
		return nil
	}
	return reason
}
