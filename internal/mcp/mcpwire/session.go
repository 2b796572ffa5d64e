package mcpwire

import (
	"bytes"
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

	methodNotFound      = -32601
	unsupportedRevision = -32022
	maxInputRounds      = 5
	answerTimeout       = 2 * time.Second // for sending the answer to a request of the server's
)

// handshakeRevisions are offered in turn, for servers that refuse rather than negotiate.
var handshakeRevisions = []string{"2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"}

var aboutVersion = regexp.MustCompile(`(?i)version`)

// What a client can offer.
const (
	Roots       = "roots"
	Sampling    = "sampling"
	Elicitation = "elicitation"
	Apps        = "apps" // the extension with which a tool shows a page
)

func (c *Client) capabilities() map[string]any {
	offers := c.peer.Offers
	if offers == nil {
		offers = []string{Roots, Sampling, Elicitation}
	}
	capabilities := map[string]any{}
	for _, offer := range offers {
		switch offer {
		case Roots:
			capabilities[offer] = map[string]any{"listChanged": true}
		case Apps:
			pages := map[string]any{"mimeTypes": []string{"text/html;profile=mcp-app"}}
			capabilities["extensions"] = map[string]any{metaPrefix + "ui": pages}
		default:
			capabilities[offer] = struct{}{}
		}
	}
	return capabilities
}

// IsModern reports whether the server was opened under the revision that has no handshake.
func (c *Client) IsModern() bool { return c.modern }

func (c *Client) identity() map[string]string {
	return map[string]string{"name": c.peer.Name, "version": c.peer.Version}
}

// Open greets the server and returns what it says of itself. The handshake is
// tried before discovery unless the peer says otherwise, because some older servers exit on the latter.
func (c *Client) Open(ctx context.Context) (json.RawMessage, error) {
	if c.peer.DiscoverFor > 0 {
		if opening, err := c.tryDiscovery(ctx); opening != nil || err != nil {
			return opening, err
		}
	}
	var refusal *Error
	for _, revision := range handshakeRevisions {
		opening, err := c.roundTrip(ctx, "initialize", map[string]any{
			"protocolVersion": revision,
			"capabilities":    c.capabilities(),
			"clientInfo":      c.identity(),
		})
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
	opening, err := c.Request(ctx, "server/discover", nil)
	var refusal *Error
	if errors.As(err, &refusal) && refusal.Code == unsupportedRevision && offersModern(refusal) {
		return c.Request(ctx, "server/discover", nil) // as when another replica of the server refused it
	}
	return opening, err
}

func offersModern(refusal *Error) bool {
	return bytes.Contains(AsObject(AsObject(refusal.Raw)["data"])["supported"], []byte(modernRevision))
}

// tryDiscovery returns neither an opening nor an error if the server answers that it does not speak that revision.
func (c *Client) tryDiscovery(ctx context.Context) (json.RawMessage, error) {
	ctx, cancel := context.WithTimeout(ctx, c.peer.DiscoverFor)
	defer cancel()
	opening, err := c.Discover(ctx)
	if err != nil && !isRefusal(err) {
		return nil, err
	}
	if bytes.Contains(AsObject(opening)["supportedVersions"], []byte(modernRevision)) {
		return opening, nil
	}
	c.modern = false
	return nil, nil
}

// Request makes a request, and answers what the server needs to know to finish it.
func (c *Client) Request(ctx context.Context, method string, params map[string]any) (json.RawMessage, error) {
	full := map[string]any{}
	maps.Copy(full, params)
	if c.modern {
		full["_meta"] = map[string]any{
			metaPrefix + "protocolVersion":    modernRevision,
			metaPrefix + "clientCapabilities": c.capabilities(),
			metaPrefix + "clientInfo":         c.identity(),
		}
	}
	for round := 0; ; round++ {
		result, err := c.roundTrip(ctx, method, full)
		if err != nil {
			return nil, err
		}
		if full["task"] != nil {
			task := AsObject(AsObject(result)["task"])
			if id := task.Text("taskId"); id != "" {
				return c.Request(ctx, "tasks/result", map[string]any{"taskId": id})
			}
		}
		if !c.modern {
			return result, nil
		}
		fields := AsObject(result)
		if fields.Text("resultType") != "input_required" {
			return result, nil
		}
		if round == maxInputRounds {
			return nil, &Error{Message: "the server kept asking for input", Raw: result}
		}
		full["inputResponses"] = c.inputResponses(AsObject(fields["inputRequests"]))
		if fields.Has("requestState") {
			full["requestState"] = fields["requestState"]
		}
	}
}

// inputResponses has the peer answer the requests that a server put in a result.
func (c *Client) inputResponses(requests Object) map[string]any {
	responses := map[string]any{}
	for _, key := range slices.Sorted(maps.Keys(requests)) {
		request := AsObject(requests[key])
		responses[key] = c.peer.OnMessage(request.Text("method"), request["params"])
	}
	return responses
}
