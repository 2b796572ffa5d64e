package hub

import (
	"crypto/rand"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"vet.invalid/vet/gateway/internal/jsonrpc"
	"vet.invalid/vet/gateway/internal/signed"
	"vet.invalid/vet/gateway/internal/transport"
)

// maxPages bounds how much of a server's list is read at its start.
const maxPages = 100

// member is a server from its first use until it ends. The hub is its client.
type member struct {
	hub      *Hub
	name     string
	server   *Server
	isModern atomic.Bool // it is spoken to under the revision that has no handshake

	opened chan struct{}     // is closed once inner is set
	inner  transport.Session // nil if it could not be opened

	ownID      string // of the hub's own requests, of which there is one at a time
	ownReplies chan jsonrpc.Message

	lock    sync.Mutex
	queue   []jsonrpc.Message
	hasMore chan struct{}
}

func newMember(h *Hub, name string, server *Server) *member {
	return &member{
		hub:        h,
		name:       name,
		server:     server,
		opened:     make(chan struct{}),
		ownID:      "vet-" + rand.Text(),
		ownReplies: make(chan jsonrpc.Message, 1),
		hasMore:    make(chan struct{}, 1),
	}
}

func (m *member) session() transport.Session {
	<-m.opened
	return m.inner
}

// push queues a message, so that a server which is slow holds up no other.
func (m *member) push(message jsonrpc.Message) {
	m.lock.Lock()
	m.queue = append(m.queue, message)
	m.lock.Unlock()
	select {
	case m.hasMore <- struct{}{}:
	default:
	}
}

// run starts the server, greets it as the client did, and passes on the queue. It returns why the server ended.
func (m *member) run(greeting jsonrpc.Object, isClientModern bool) error {
	inner, err := m.server.Open(m.hub.life, m.deliver)
	m.inner = inner
	close(m.opened)
	if err != nil {
		return err
	}
	go func() {
		tooSlow := time.AfterFunc(m.hub.config.StartLimit, func() {
			inner.End(fmt.Errorf("%s did not start within %s", m.name, m.hub.config.StartLimit))
		})
		err := m.greet(greeting, isClientModern)
		tooSlow.Stop()
		if err != nil {
			inner.End(err)
			return
		}
		m.passQueue()
	}()
	return inner.Wait()
}

func (m *member) passQueue() {
	for {
		select {
		case <-m.inner.Done():
			return
		case <-m.hasMore:
		}
		m.lock.Lock()
		queued := m.queue
		m.queue = nil
		m.lock.Unlock()
		for _, message := range queued {
			m.inner.FromClient(inEra(message, m.isModern.Load()).Raw)
		}
	}
}

func (m *member) greet(greeting jsonrpc.Object, isClientModern bool) error {
	speaksModern := m.server.Surface.HasVariants() && !m.server.Surface.LacksModern()
	m.isModern.Store(isClientModern && speaksModern)
	if !m.isModern.Load() {
		if greeting == nil {
			greeting = plainGreeting(m.hub.config.Version)
		}
		_, err := m.request("initialize", greeting)
		switch {
		case err == nil:
			m.inner.FromClient(jsonrpc.Notification("notifications/initialized").Raw)
		case speaksModern:
			m.isModern.Store(true)
		default:
			return fmt.Errorf("greet %s: %w", m.name, err)
		}
	}
	// A list is where the session finds what has changed since it was approved, and then refuses to call that.
	m.readList(signed.Tools, "tools/list")
	m.readList(signed.Prompts, "prompts/list")
	return nil
}

func (m *member) readList(list signed.List, method string) {
	if len(m.server.Surface.Names(list)) == 0 {
		return
	}
	params := jsonrpc.Object{}
	for range maxPages {
		page, _ := m.request(method, params) // what it does not list is still held to its signed schema
		if page.Text("nextCursor") == "" {
			return
		}
		params["cursor"] = page["nextCursor"]
	}
}

// request makes one of the hub's own, and returns its result.
func (m *member) request(method string, params jsonrpc.Object) (jsonrpc.Object, error) {
	request, err := jsonrpc.Parse(jsonrpc.Encode(map[string]any{
		"jsonrpc": "2.0", "id": m.ownID, "method": method, "params": params,
	}))
	if err != nil {
		return nil, err
	}
	m.inner.FromClient(inEra(request, m.isModern.Load()).Raw)
	select {
	case reply := <-m.ownReplies:
		if failure := reply.Fields.Object("error"); failure != nil {
			return nil, errors.New(failure.Text("message"))
		}
		return reply.Fields.Object("result"), nil
	case <-m.inner.Done():
		return nil, errors.New("it has stopped")
	}
}

// deliver takes what the server's session has checked.
func (m *member) deliver(line []byte, replyTo string) {
	if replyTo != "" && replyTo != `"`+m.ownID+`"` {
		m.hub.serverReply(m, line, replyTo)
		return
	}
	message, err := jsonrpc.Parse(line)
	switch {
	case err != nil:
	case message.IsReply():
		select {
		case m.ownReplies <- message:
		default:
		}
	default:
		m.hub.serverMessage(m, message)
	}
}
