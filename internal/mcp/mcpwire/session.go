package mcpwire

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"regexp"
	"slices"
	"time"
)

const (
	modernRevision = "2026-07-28"
	metaPrefix     = "io.modelcontextprotocol/"

	methodNotFound  = -32601
	maxInputRounds  = 5
	courtesyTimeout = 2 * time.Second
)

// handshakeRevisions are offered in turn, for servers that refuse rather than negotiate.
var handshakeRevisions = []string{"2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"}

var aboutVersion = regexp.MustCompile(`(?i)version`)

func capabilities() map[string]any {
	return map[string]any{"roots": map[string]any{"listChanged": true}, "sampling": struct{}{}, "elicitation": struct{}{}}
}

func (c *Client) identity() map[string]string {
	return map[string]string{"name": c.peer.Name, "version": c.peer.Version}
}

// Open greets the server and returns what it says of itself. The handshake is
// tried before discovery, because some older servers exit on the latter.
func (c *Client) Open(ctx context.Context) (opening json.RawMessage, err error) {
	var refusal *Error
	for _, revision := range handshakeRevisions {
		opening, err = c.roundTrip(ctx, "initialize", map[string]any{"protocolVersion": revision, "capabilities": capabilities(), "clientInfo": c.identity()})
		if err == nil {

			return opening, c.send(ctx, map[string]any{"method": "notifications/initialized"})
		}
		if !errors.As(err, &refusal) {
			return nil, err
		}
		if !aboutVersion.MatchString(refusal.Message) {
			break
		}
	}
	if opening, err := c.Discover(ctx); err == nil {
		return opening, nil
	}
	return nil, refusal
}

// Discover is Open for the revision that has no handshake.
func (c *Client) Discover(ctx context.Context) (json.RawMessage, error) {
	c.modern = true
	c.useRevision(modernRevision)
	return c.Request(ctx, "server/discover", nil)
}

func (c *Client) useRevision(revision string) {
	if transport, ok := c.transport.(interface{ useRevision(string) }); ok {
		transport.useRevision(revision)
	}
}

// Request makes a request, and answers what the server needs to know to finish it.
func (c *Client) Request(ctx context.Context, method string, params map[string]any) (json.RawMessage, error) {
	full := map[string]any{}
	maps.Copy(full, params)
	if c.modern {
		full["_meta"] = map[string]any{
			metaPrefix + "protocolVersion": modernRevision, metaPrefix + "clientCapabilities": capabilities(), metaPrefix + "clientInfo": c.identity(),
		}
	}
	for round := 0; ; round++ {
		result, err := c.roundTrip(ctx, method, full)
		if err == nil && full["task"] != nil {
			if id := AsObject(AsObject(result)["task"]).Text("taskId"); id != "" {
				return c.Request(ctx, "tasks/result", map[string]any{"taskId": id})
			}
		}
		if err != nil || !c.modern {
			return result, err
		}
		fields := AsObject(result)
		if fields.Text("resultType") != "input_required" {
			return result, nil
		} else if round == maxInputRounds {
			return nil, &Error{Message: "the server kept asking for input", Raw: result}
		}
		requests, responses := AsObject(fields["inputRequests"]), map[string]any{}
		for _, key := range slices.Sorted(maps.Keys(requests)) {
			request := AsObject(requests[key])
			responses[key] = c.peer.Hear(request.Text("method"), request["params"])
		}
		if full["inputResponses"] = responses; fields.Has("requestState") {
			full["requestState"] = fields["requestState"]
		}
	}
}
