// Package guard stands between a client and its servers, and holds each call to the company's rules and to the flows
// of the session. A call that it stops never reaches a server.
package guard

import (
	"sync"

	"vet.invalid/vet/gateway/internal/flows"
	"vet.invalid/vet/gateway/internal/jsonrpc"
	"vet.invalid/vet/gateway/internal/session"
	"vet.invalid/vet/gateway/internal/transport"
	"vet.invalid/vet/internal/config/callrules"
)

// What becomes of a flow.
const (
	Off   = "off"
	Log   = "log"
	Ask   = "ask"
	Block = "block"
)

// Config is what the guard of one session goes by.
type Config struct {
	Caller transport.Caller
	Rules  callrules.Rules
	Limits *Limits
	Flows  string
	Memory *flows.Memory
	// Resolve returns the call that a request makes, if it makes one that could reach a server.
	Resolve func(method string, params jsonrpc.Object) (call flows.Call, isCall bool)
	// Record adds to the audit log what became of a call that was in doubt.
	Record func(call flows.Call, kind string, detail map[string]any)
	// LogsArguments lets a record say where a call would have gone.
	LogsArguments bool
}

// Guard is a session whose calls are checked before they go on.
type Guard struct {
	transport.Session
	config   Config
	toClient session.Deliver

	lock         sync.Mutex
	capabilities jsonrpc.Object       // from the client's greeting
	questions    map[string]*question // by the id or the state that the client was given
}

// New returns a guard before a session.
func New(inner transport.Session, toClient session.Deliver, config Config) *Guard {
	return &Guard{
		Session:   inner,
		config:    config,
		toClient:  toClient,
		questions: map[string]*question{},
	}
}

// request is a call on its way through the guard.
type request struct {
	jsonrpc.Message
	params jsonrpc.Object
	call   flows.Call
}

// FromClient passes on all that is no call. What cannot be parsed is refused by the session.
func (g *Guard) FromClient(raw []byte) {
	m, err := jsonrpc.Parse(raw)
	if err != nil {
		g.Session.FromClient(raw)
		return
	}
	if m.IsReply() && g.takeAnswer(m) {
		return
	}
	params := m.Fields.Object("params")
	switch m.Method {
	case "initialize":
		g.lock.Lock()
		g.capabilities = params.Object("capabilities")
		g.lock.Unlock()
	case "notifications/cancelled":
		g.withdraw(jsonrpc.CanonicalID(params["requestId"]))
	}
	call, isCall := g.config.Resolve(m.Method, params)
	if !isCall || !m.IsRequest() {
		g.Session.FromClient(raw)
		return
	}
	r := request{Message: m, params: params, call: call}
	if !g.resume(r) {
		g.judge(r)
	}
}

func (g *Guard) judge(r request) {
	decision := g.config.Rules.Decide(callrules.Call{
		User:      g.config.Caller.Name,
		Groups:    g.config.Caller.Groups,
		Server:    r.call.Server,
		Tool:      r.call.Tool,
		Labels:    r.call.Labels,
		Arguments: r.call.Arguments,
	})
	c := concern{decision: decision, flow: g.flowOf(r.call)}
	if c.flow != nil && g.config.Flows == Log {
		g.record(r, concern{flow: c.flow}, outcomeLogged)
		c.flow = nil
	}
	switch {
	case decision.Then == callrules.Deny:
		g.stop(r, concern{decision: decision}, outcomeDenied)
	case c.flow != nil && g.config.Flows == Block:
		g.stop(r, c, outcomeBlocked)
	case c.flow != nil || decision.Then == callrules.Ask:
		g.ask(r, c)
	default:
		g.pass(r, c)
	}
}

func (g *Guard) flowOf(call flows.Call) *flows.Flow {
	if g.config.Flows == Off {
		return nil
	}
	if g.config.Flows != Log {
		if flow := flows.SecretIn(call); flow != nil {
			return flow
		}
	}
	return g.config.Memory.Judge(call)
}

// pass sends a call on, if the person's limits allow one more.
func (g *Guard) pass(r request, c concern) {
	if full, wait := g.config.Limits.take(g.config.Caller.ID, c.decision.Limits); full != nil {
		g.stop(r, concern{decision: callrules.Decision{By: full}, wait: wait}, outcomeLimited)
		return
	}
	g.Session.FromClient(r.Raw)
}
