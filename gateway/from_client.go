package gateway

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"vet.invalid/vet/internal/mcp/mcpwire"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/internal/text/safetext"
)

const maxPending = 10_000

// request is one of the client's that awaits its reply.
type request struct {
	method  string
	to      *backend
	began   time.Time
	detail  map[string]any // for the audit log
	greeted chan struct{}  // if set, it is the gateway's own, and this is closed in place of a reply
}

var (
	// These act on the server's data, and are each worth a record.
	calls         = []string{"tools/call", "prompts/get", "resources/read"}
	clientMethods = append([]string{
		"initialize", "server/discover", "ping", "logging/setLevel", "completion/complete", "subscriptions/listen", "resources/subscribe", "resources/unsubscribe",
		"tools/list", "prompts/list", "resources/list", "resources/templates/list", "tasks/get", "tasks/result", "tasks/list", "tasks/cancel", "tasks/update",
	}, calls...)
	clientNotices = []string{"notifications/initialized", "notifications/cancelled", "notifications/progress", "notifications/tasks/status"}
)

// fromClient checks one message, and passes it on. raw must not be changed afterwards.
func (c *session) fromClient(raw []byte) {
	m, err := readMessage(raw)
	switch {
	case bytes.HasPrefix(raw, []byte("[")):
		c.answer(refusal("", invalidRequest, "batches are not accepted; send one message at a time"))
	case err != nil:
		c.violate(anyones, "protocol", "refused a message from the client: "+err.Error())
		c.answer(refusal(idOf([]byte(mcpwire.AsObject(raw)["id"])), invalidRequest, "the message was refused: %v", err))
	case m.method == "":
		c.passAnswer(m)
	case m.id == "":
		c.passNotice(m)
	case !slices.Contains(clientMethods, m.method):
		c.answer(refusal(m.id, methodNotFound, "Method not found"))
	default:
		c.passRequest(m)
	}
}

func (c *session) answer(m message) { c.toClient(m.line(), m.id) }

func (c *session) passRequest(m message) {
	r, params := &request{method: m.method, to: c.main, began: time.Now()}, m.fields.inner("params")
	if slices.Contains(calls, m.method) {
		if refused, ok := c.checkCall(m, params, r); !ok {
			c.finish(r, "refused")
			c.answer(refused)
			return
		}
	}
	m = c.withOwnCapabilities(m, params)
	alone := c.PerCall && !c.isRemote() && m.method == "tools/call" && params["task"] == nil
	c.lock.Lock()
	taken := c.pending[m.id] != nil || len(c.pending) >= maxPending
	if !taken {
		if c.pending[m.id] = r; alone {
			r.to = nil
		}
	}
	c.lock.Unlock()
	switch {
	case taken: // or a reply could be checked as that of another kind of request
		c.answer(refusal(m.id, invalidRequest, "that id is in use, or too many requests are waiting"))
	case alone:
		c.fillPool(nil)
		go c.sendToSpare(m, r)
	default:
		if m.method == "initialize" {
			c.fillPool(&m)
		} else if r.detail != nil {
			c.main.awaitRoots()
		}
		if err := c.main.send(m); err != nil && (c.isRemote() || c.Launch.Transport != "") { // a broken pipe ends the session, with the reason
			c.fail(m.id, err)
		}
	}
}

// checkCall fills in a call's record, and returns the reply to it if it must not go on.
func (c *session) checkCall(m message, params object, r *request) (refused message, ok bool) {
	name := params.text("name")
	r.detail = map[string]any{"method": m.method}
	if arguments := params["arguments"]; c.Policy.Gateway.LogArguments {
		r.detail["arguments"] = safetext.Clip(c.secrets.mask(string(arguments)+string(params["uri"])), 4096)
	}
	if key := params.lookAlike("name", "arguments", "uri"); key != "" {
		c.violate(anyones, "protocol", "refused a message from the client: a key differs from the protocol's only in case")
		return refusal(m.id, invalidParams, "the key %q is refused", key), false
	} else if m.method == "resources/read" {
		return message{}, true
	}
	list, _, _ := strings.Cut(m.method, "/")
	kind, tool := strings.TrimSuffix(list, "s"), c.signed.tools[name]
	r.detail[kind] = safetext.Clip(name, 128)
	c.lock.Lock()
	changed := c.changed[list+"/"+name]
	c.lock.Unlock()
	if changed || c.signed.items[list+"/"+name] == nil || kind == "tool" && tool == nil {
		why := map[bool]string{true: "has changed since it was approved", false: "is not approved"}[changed]
		c.violate(anyones, "call", fmt.Sprintf("refused a call of the %s %q, which %s", kind, r.detail[kind], why))
		return refusal(m.id, invalidParams, "the %s %q %s", kind, r.detail[kind], why), false
	}
	arguments := params["arguments"]
	if arguments == nil || arguments.Kind() == 'n' {
		arguments = []byte("{}")
	}
	if kind == "tool" {
		// As a result, so that the model can correct itself.
		if problem := tool().check(arguments); problem != "" {
			return reply(m.id, "result", map[string]any{"isError": true, "content": []any{textContent("vet: the arguments do not fit the approved schema: " + problem)}}), false
		}
	}
	return message{}, true
}

func textContent(text string) map[string]string {
	return map[string]string{"type": "text", "text": text}
}

// withOwnCapabilities leaves out what the server may not ask of the client, and offers roots, which the gateway answers for.
func (c *session) withOwnCapabilities(m message, params object) message {
	const modernKey = "io.modelcontextprotocol/clientCapabilities"
	allowed := func(offered object) object {
		kept := object{}
		maps.Copy(kept, offered)
		maps.DeleteFunc(kept, func(name string, _ jsontext.Value) bool {
			return (name == "sampling" || name == "elicitation") && !c.mayAsk(name)
		})
		return kept
	}
	if meta := params.inner("_meta"); meta[modernKey] != nil {
		meta[modernKey] = encode(allowed(meta.inner(modernKey)))
		params["_meta"] = encode(meta)
	} else if m.method == "initialize" && params != nil {
		capabilities := allowed(params.inner("capabilities"))
		if delete(capabilities, "roots"); !c.isRemote() {
			capabilities["roots"] = []byte(`{"listChanged":true}`)
		}
		params["capabilities"] = encode(capabilities)
	} else {
		return m
	}
	return m.with("params", encode(params))
}

func (c *session) mayAsk(what string) bool { return slices.Contains(c.Permissions.Client, what) }

func (c *session) passNotice(m message) {
	if !slices.Contains(clientNotices, m.method) {
		return
	}
	to := c.main
	if m.method == "notifications/initialized" {
		c.expectRoots(to)
	}
	if m.method == "notifications/cancelled" {
		r := c.take(idOf(m.fields.inner("params")["requestId"]), nil)
		if r == nil {
			return
		}
		defer c.finish(r, "cancelled")
		to = r.to
	}
	if to != nil {
		_ = to.send(m) // nothing waits for a notice
	}
}

func (c *session) passAnswer(m message) {
	c.lock.Lock()
	q, known := c.asked[m.id]
	delete(c.asked, m.id)
	c.lock.Unlock()
	if known {
		_ = q.from.send(m.with("id", []byte(q.id))) // if it is gone, its own end says why
	}
}

// take removes a pending request, if it went to a backend; with nil, to any.
func (c *session) take(id string, from *backend) *request {
	c.lock.Lock()
	defer c.lock.Unlock()
	r := c.pending[id]
	if r == nil || from != nil && r.to != from {
		return nil
	}
	delete(c.pending, id)
	return r
}

func (c *session) finish(r *request, outcome string) {
	if r.greeted != nil {
		close(r.greeted)
		return
	}
	if r.detail != nil {
		r.detail["outcome"], r.detail["ms"] = outcome, sandbox.Milliseconds(time.Since(r.began))
		c.note("call", r.detail)
	}
	if r.to != nil && r.to != c.main {
		r.to.stop()
	}
}

func (c *session) fail(id string, reason error) {
	if r := c.take(id, nil); r != nil {
		if firstLine, _, _ := strings.Cut(c.secrets.mask(reason.Error()), "\n"); r.greeted == nil {
			c.answer(refusal(id, internalError, "%s", c.clean(firstLine)))
		}
		c.finish(r, "no answer")
	}
}

// failPending answers for a backend that is gone, or with nil, for all.
func (c *session) failPending(from *backend, reason error) {
	c.lock.Lock()
	waiting := maps.Clone(c.pending)
	maps.DeleteFunc(waiting, func(_ string, r *request) bool { return from != nil && r.to != from })
	c.lock.Unlock()
	for id := range waiting {
		c.fail(id, reason)
	}
}
