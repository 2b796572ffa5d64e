package guard

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"time"

	"vet.invalid/vet/gateway/internal/jsonrpc"
	"vet.invalid/vet/internal/mcp/surface"
)

// This file asks the user by MCP elicitation. Under the older revisions that is a request to the client, during which
// the call is held. Under 2026-07-28 it is the call's result, and the client sends the call again with the answer.

const (
	maxQuestions = 64
	patience     = 10 * time.Minute
	// answerKey is where, in inputResponses, the answer comes.
	answerKey = "vet"
)

// question is a call that waits for the user's yes.
type question struct {
	request
	concern concern
	expiry  *time.Timer
}

// isSameCall keeps a yes to one call from serving for another.
func (r request) isSameCall(other request) bool {
	isSameTool := r.Method == other.Method && r.call.Server == other.call.Server && r.call.Tool == other.call.Tool
	return isSameTool && bytes.Equal(surface.Canonical(r.call.Arguments), surface.Canonical(other.call.Arguments))
}

func (g *Guard) ask(r request, c concern) {
	name := "vet-" + rand.Text() // no server can guess it, and so answer for the user
	if !g.hold(name, r, c) {
		g.stop(r, c, outcomeCannotAsk)
		return
	}
	elicitation := map[string]any{
		"method": "elicitation/create",
		"params": map[string]any{
			"message":         c.question(r.call),
			"requestedSchema": map[string]any{"type": "object", "properties": struct{}{}},
		},
	}
	if !jsonrpc.IsModern(r.params) {
		elicitation["jsonrpc"] = "2.0"
		elicitation["id"] = name
		g.toClient(append(jsonrpc.Encode(elicitation), '\n'), "")
		return
	}
	g.toClient(jsonrpc.Result(r.ID, map[string]any{
		"resultType":    "input_required",
		"inputRequests": map[string]any{answerKey: elicitation},
		"requestState":  name,
	}).Line(), r.ID)
}

// hold keeps a call under a name, and reports whether the client can be asked about it.
func (g *Guard) hold(name string, r request, c concern) bool {
	g.lock.Lock()
	defer g.lock.Unlock()
	capabilities := g.capabilities
	if jsonrpc.IsModern(r.params) {
		capabilities = r.params.Object("_meta").Object(jsonrpc.CapabilitiesKey)
	}
	modes := capabilities.Object("elicitation")
	hasForms := modes != nil && (modes["form"] != nil || modes["url"] == nil)
	if !hasForms || len(g.questions) >= maxQuestions {
		return false
	}
	expire := func() {
		if q := g.take(name); q != nil {
			g.giveUp(name, q)
		}
	}
	g.questions[name] = &question{request: r, concern: c, expiry: time.AfterFunc(patience, expire)}
	return true
}

// take returns the question that has a name, once, or nil.
func (g *Guard) take(name string) *question {
	g.lock.Lock()
	defer g.lock.Unlock()
	q := g.questions[name]
	if q != nil {
		q.expiry.Stop()
		delete(g.questions, name)
	}
	return q
}

// giveUp ends a question that got no answer.
func (g *Guard) giveUp(name string, q *question) {
	if jsonrpc.IsModern(q.params) {
		g.record(q.request, q.concern, outcomeDeclined) // the call has had its reply
		return
	}
	g.toClient(jsonrpc.Cancellation(fmt.Sprintf("%q", name)).Line(), "")
	g.stop(q.request, q.concern, outcomeDeclined)
}

// withdraw drops the question about a call that the client has cancelled.
func (g *Guard) withdraw(id string) {
	g.lock.Lock()
	questions := maps.Clone(g.questions)
	g.lock.Unlock()
	for name, q := range questions {
		if q.ID == id && !jsonrpc.IsModern(q.params) && g.take(name) != nil {
			g.toClient(jsonrpc.Cancellation(fmt.Sprintf("%q", name)).Line(), "")
			g.record(q.request, q.concern, outcomeDeclined)
		}
	}
}

// takeAnswer settles the held call that a reply is about, and reports whether there is one.
func (g *Guard) takeAnswer(reply jsonrpc.Message) bool {
	q := g.take(reply.Fields.Text("id"))
	if q != nil {
		g.settle(q.request, q.concern, reply.Fields.Object("result"))
	}
	return q != nil
}

// resume settles a call that is sent again with the answer to the guard's question, and reports whether it is one.
func (g *Guard) resume(r request) bool {
	q := g.take(r.params.Text("requestState"))
	if q == nil {
		return false
	}
	answer := r.params.Object("inputResponses").Object(answerKey)
	if !r.isSameCall(q.request) || !jsonrpc.IsModern(r.params) {
		g.stop(r, q.concern, outcomeDeclined)
		return true
	}
	// The server is sent the call as it first came, with any state of its own.
	q.params["_meta"] = r.params["_meta"]
	r.Message = r.With("params", jsonrpc.Encode(q.params))
	g.settle(r, q.concern, answer)
	return true
}

func (g *Guard) settle(r request, c concern, answer jsonrpc.Object) {
	if answer.Text("action") != "accept" {
		g.stop(r, c, outcomeDeclined)
		return
	}
	g.record(r, c, outcomeAllowed)
	if c.flow != nil {
		g.config.Memory.Allow(c.flow)
	}
	g.pass(r, c)
}

// Wait ends each open question with the session.
func (g *Guard) Wait() error {
	<-g.Done()
	g.lock.Lock()
	names := slices.Collect(maps.Keys(g.questions))
	g.lock.Unlock()
	for _, name := range names {
		if q := g.take(name); q != nil {
			g.giveUp(name, q)
		}
	}
	return g.Session.Wait()
}
