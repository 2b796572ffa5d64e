package hub

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"strings"

	"vet.invalid/vet/gateway/internal/jsonrpc"
)

// This file moves messages between the client and the servers that run.

const maxPending = 10_000

// pending is a client's request that a server owes a reply to.
type pending struct {
	to       *member
	isModern bool
	token    string // by which the server tells of its progress
}

// question is a server's request that the client owes an answer to.
type question struct {
	from *member
	id   string // as the server wrote it
}

func (h *Hub) forward(m jsonrpc.Message, params jsonrpc.Object) {
	name, own := h.route(m.Method, params)
	if name == "" {
		h.reply(notFound(m, params))
		return
	}
	server, err := h.serverNamed(name)
	if err != nil {
		h.reply(failure(m.ID, err))
		return
	}
	if err := h.enqueue(name, server, m.With("params", jsonrpc.Encode(own)), own); err != nil {
		h.reply(jsonrpc.Errorf(m.ID, jsonrpc.InvalidRequest, "%v", err))
	}
}

// failure leaves out all but an error's first line and its advice, since the rest may quote a server.
func failure(id string, err error) jsonrpc.Message {
	firstLine, _, _ := strings.Cut(strings.Replace(err.Error(), "\n  next: ", "; next: ", 1), "\n")
	return jsonrpc.Errorf(id, jsonrpc.InternalError, "%s", firstLine)
}

// enqueue gives a request to a server, which it starts if that does not run.
func (h *Hub) enqueue(name string, server *Server, m jsonrpc.Message, params jsonrpc.Object) error {
	h.lock.Lock()
	defer h.lock.Unlock()
	if h.life.Err() != nil {
		return context.Cause(h.life)
	}
	if _, inUse := h.pending[m.ID]; inUse || len(h.pending) >= maxPending {
		return errors.New("that id is in use, or too many requests are waiting")
	}
	to := h.running[name]
	if to == nil {
		to = newMember(h, name, server)
		h.running[name] = to
		greeting := h.greeting
		h.workers.Go(func() { h.retire(to, to.run(greeting, jsonrpc.IsModern(params))) })
	}
	token := jsonrpc.CanonicalID(params.Object("_meta")["progressToken"])
	h.pending[m.ID] = pending{to: to, isModern: jsonrpc.IsModern(params), token: token}
	to.push(m)
	return nil
}

// retire fails what a server that has ended still owes. Its next use starts it again, if it may still run.
func (h *Hub) retire(gone *member, reason error) {
	h.lock.Lock()
	delete(h.running, gone.name)
	maps.DeleteFunc(h.questions, func(_ string, q question) bool { return q.from == gone })
	var owed []string
	for id, p := range h.pending {
		if p.to == gone {
			owed = append(owed, id)
			delete(h.pending, id)
		}
	}
	isGreeted := h.greeting != nil
	h.lock.Unlock()

	if reason == nil {
		reason = fmt.Errorf("%s has stopped", gone.name)
	}
	for _, id := range owed {
		h.reply(failure(id, reason))
	}
	if h.life.Err() != nil {
		return
	}
	h.config.Say("%v", reason)
	if now, _ := h.config.Load(h.life, gone.name); isGreeted && (now == nil || now.Surface != gone.server.Surface) {
		h.toClient(jsonrpc.Notification("notifications/tools/list_changed").Line(), "")
	}
}

func (h *Hub) cancel(m jsonrpc.Message) {
	id := jsonrpc.CanonicalID(m.Fields.Object("params")["requestId"])
	h.lock.Lock()
	defer h.lock.Unlock()
	if p, isPending := h.pending[id]; isPending {
		delete(h.pending, id)
		p.to.push(m)
	}
}

func (h *Hub) answer(m jsonrpc.Message) {
	h.lock.Lock()
	q, isOpen := h.questions[m.ID]
	delete(h.questions, m.ID)
	h.lock.Unlock()
	if isOpen {
		// A server that does not read must not keep the client from the others.
		go q.from.session().FromClient(m.With("id", []byte(q.id)).Raw)
	}
}

// serverReply passes on a reply, if the request went to that server.
func (h *Hub) serverReply(from *member, line []byte, id string) {
	h.lock.Lock()
	p := h.pending[id]
	if p.to == from {
		delete(h.pending, id)
	}
	h.lock.Unlock()
	if p.to != from {
		return
	}
	if p.isModern && !from.isModern.Load() {
		line = asModern(line)
	}
	h.toClient(line, id)
}

// serverMessage passes on a request under an id of the hub's own, and the notifications that a client has a use for.
// The lists are the signed ones, so word that they have changed is not among those.
func (h *Hub) serverMessage(from *member, m jsonrpc.Message) {
	params := m.Fields.Object("params")
	switch {
	case m.IsRequest():
		if id, isAdded := h.addQuestion(question{from: from, id: m.ID}); isAdded {
			h.toClient(m.With("id", []byte(id)).Line(), "")
		}
	case m.Method == "notifications/cancelled":
		if id := h.dropQuestion(from, jsonrpc.CanonicalID(params["requestId"])); id != "" {
			h.toClient(jsonrpc.Cancellation(id).Line(), "")
		}
	case m.Method == "notifications/progress" && h.isAwaited(from, jsonrpc.CanonicalID(params["progressToken"])),
		m.Method == "notifications/message", m.Method == "notifications/elicitation/complete":
		h.toClient(m.Line(), "")
	}
}

func (h *Hub) addQuestion(q question) (id string, isAdded bool) {
	h.lock.Lock()
	defer h.lock.Unlock()
	if len(h.questions) >= maxPending {
		return "", false
	}
	id = `"` + rand.Text() + `"`
	h.questions[id] = q
	return id, true
}

func (h *Hub) dropQuestion(from *member, own string) (id string) {
	h.lock.Lock()
	defer h.lock.Unlock()
	for id, q := range h.questions {
		if q.from == from && q.id == own {
			delete(h.questions, id)
			return id
		}
	}
	return ""
}

// isAwaited keeps one server from telling of the progress of another's call.
func (h *Hub) isAwaited(from *member, token string) bool {
	h.lock.Lock()
	defer h.lock.Unlock()
	for _, p := range h.pending {
		if p.to == from && p.token == token {
			return true
		}
	}
	return false
}
