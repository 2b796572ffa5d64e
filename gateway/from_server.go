package gateway

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	json "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"vet.invalid/vet/internal/mcp/mcpwire"
	"vet.invalid/vet/scanners"
)

// question is one of the server's requests that awaits the client's answer.
type question struct {
	id   string
	from *backend
}

var (
	serverNotices = []string{
		"notifications/message", "notifications/progress", "notifications/cancelled", "notifications/resources/updated", "notifications/tasks/status",
		"notifications/tools/list_changed", "notifications/prompts/list_changed", "notifications/resources/list_changed",
		"notifications/elicitation/complete", "notifications/subscriptions/acknowledged",
	}
	needsRight = map[string]string{"sampling/createMessage": "sampling", "elicitation/create": "elicitation"}
)

// fromServer checks one line, and passes on what may pass. What is not protocol, such as a banner, goes nowhere.
func (c *session) fromServer(b *backend, raw []byte) {
	raw = bytes.TrimSpace(bytes.TrimPrefix(raw, []byte("\ufeff")))
	var batch []jsontext.Value
	if bytes.HasPrefix(raw, []byte("[")) && !mcpwire.TooDeep(raw) && json.Unmarshal(raw, &batch, lenient, jsontext.AllowDuplicateNames(true)) == nil {
		for _, one := range batch {
			c.fromServer(b, one)
		}
		return
	}
	m, err := readMessage(raw[max(0, bytes.IndexByte(raw, '{')):])
	switch {
	case c.life.Err() != nil:
	case err != nil:
		c.refuseReply(b, raw, err)
	case m.method == "":
		c.passReply(b, m)
	case m.id != "":
		c.passQuestion(b, m)
	case slices.Contains(serverNotices, m.method) && (b == c.main || !strings.HasSuffix(m.method, "list_changed")):
		c.toClient(c.cleaned(m, "params").line(), "")
	}
}

// refuseReply tells the client of a reply that cannot be passed on, so that it does not wait for ever.
func (c *session) refuseReply(b *backend, raw []byte, reason error) {
	fields := mcpwire.AsObject(raw)
	if id := idOf([]byte(fields["id"])); fields.Has("result") || fields.Has("error") {
		if r := c.take(id, b); r != nil {
			c.violate(theServers, "protocol", "refused a reply: "+reason.Error())
			c.answer(refusal(id, internalError, "the server's reply was refused: %v", reason))
			c.finish(r, "refused")
		}
	}
}

func (c *session) passReply(b *backend, m message) {
	r := c.take(m.id, b)
	if r == nil {
		return
	}
	result, outcome := m.fields.inner("result"), "ok"
	switch {
	case r.greeted != nil:
		c.finish(r, outcome)
		return
	case m.fields["result"] == nil:
		m, outcome = c.cleaned(m, "error"), "error"
	case r.method == "initialize" || r.method == "server/discover":
		m = m.with("result", c.signedOpening(result, r.method))
	case lists[r.method] != "":
		m = m.with("result", c.signedList(result, lists[r.method]))
	case c.forbiddenInput(result) != "":
		m, outcome = c.refuseQuestion(m.id, c.forbiddenInput(result)), "refused"
	default:
		if m = c.cleaned(m, "result"); string(result["isError"]) == "true" {
			outcome = "error"
		}
	}
	if r.method == "tools/call" {
		m = c.withNotes(m)
	}
	c.answer(m)
	c.finish(r, outcome)
}

// cleaned returns a message with the strings under one key cleaned. If they are clean, it is the very same bytes.
func (c *session) cleaned(m message, key string) message {
	if rewritten := rewriteStrings(m.fields[key], c.clean); rewritten != nil {
		return m.with(key, rewritten)
	}
	return m
}

func (c *session) clean(text string) string {
	// A resource may carry its text as base64, which must still be base64 afterwards.
	if len(text) >= 32 && len(text)%4 == 0 && !strings.ContainsAny(text[:32], " .,:\n") {
		if plain, err := base64.StdEncoding.DecodeString(text); err == nil && !utf8.Valid(plain) && len(text) > 1024 {
			return text // a picture or a sound
		} else if err == nil && utf8.Valid(plain) {
			if cleaned := c.clean(string(plain)); cleaned != string(plain) {
				return base64.StdEncoding.EncodeToString([]byte(cleaned))
			}
		}
	}
	cleaned, removed := scanners.Clean(c.secrets.mask(text), c.Policy.Gateway.Redact)
	for _, removal := range removed {
		if removal.Injection {
			c.violate(anyones, "content", "removed "+removal.What+" from what the server said")
		} else {
			c.note("redacted", map[string]any{"what": removal.What})
		}
	}
	return cleaned
}

func (c *session) withNotes(m message) message {
	c.lock.Lock()
	notes := c.notes
	c.notes = nil
	c.lock.Unlock()
	if len(notes) == 0 || m.fields == nil {
		return m
	}
	text := c.clean(strings.Join(notes, "\n"))
	if failure := m.fields.inner("error"); failure != nil {
		failure["message"] = encode(failure.text("message") + "\n" + text)
		return m.with("error", encode(failure))
	}
	var content []jsontext.Value
	result := m.fields.inner("result")
	if json.Unmarshal(result["content"], &content, lenient) != nil {
		return m
	}
	result["content"] = encode(append(content, encode(textContent(text))))
	return m.with("result", encode(result))
}

func (c *session) passQuestion(b *backend, m message) {
	var answer message
	switch right, known := needsRight[m.method]; {
	case m.method == "ping":
		answer = reply(m.id, "result", struct{}{})
	case m.method == "roots/list":
		answer = c.answerRoots(b, m.id)
	case !known:
		answer = refusal(m.id, methodNotFound, "Method not found")
	case !c.mayAsk(right):
		answer = c.refuseQuestion(m.id, right)
	default:
		c.lock.Lock()
		q, id := question{m.id, b}, m.id
		if _, taken := c.asked[id]; taken || b != c.main {
			id = c.nextID()
		}
		full := len(c.asked) >= maxPending
		if !full {
			c.asked[id] = q
		}
		if c.lock.Unlock(); !full {
			c.toClient(c.cleaned(m.with("id", []byte(id)), "params").line(), "")
		}
		return
	}
	_ = b.send(answer) // if it is gone, its own end says why
}

func (c *session) refuseQuestion(id, right string) message {
	c.violate(anyones, "request", fmt.Sprintf("refused a %s request. %s", right, c.askFor("client="+right)))
	return refusal(id, methodNotFound, "%s is not approved for this server", right)
}

// forbiddenInput names what a result asks of the client without the right to. The newest revision asks this way.
func (c *session) forbiddenInput(result object) string {
	for key := range result {
		if !strings.EqualFold(key, "inputRequests") {
			continue
		}
		asked := result.inner(key)
		for name := range asked {
			one := asked.inner(name)
			if method := one.text("method"); one.lookAlike("method") != "" || method != "roots/list" && !c.mayAsk(needsRight[method]) {
				return map[bool]string{true: "elicitation", false: "sampling"}[method == "elicitation/create"]
			}
		}
	}
	return ""
}
