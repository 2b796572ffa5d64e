// Package mcpwire speaks MCP as servers really do. It passes JSON on raw,
// because decoding into structs would drop what a server hides in unknown keys.
package mcpwire

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"vet.invalid/vet/internal/text/safetext"
)

// Limits on one message.
const (
	MaxMessageBytes = 32 << 20
	MaxDepth        = 200
)

// ErrClosed is returned when the server's side of the connection has ended.
var ErrClosed = errors.New("the server closed the connection")

// Transport carries messages to a server and back.
type Transport interface {
	// Serve gives deliver each message until the connection ends, and says why it did.
	Serve(deliver func([]byte)) error
	Send(ctx context.Context, message []byte) error
}

// Peer is the client's part of the conversation.
type Peer struct {
	Name, Version string
	// Hear is given each request and notification. Its result answers a request; nil refuses it.
	Hear func(method string, params json.RawMessage) any
	// Noise is given what is not JSON-RPC, such as a banner.
	Noise func(line []byte)
}

// Error is a JSON-RPC error.
type Error struct {
	Code    int
	Message string
	Raw     json.RawMessage
}

func (e *Error) Error() string {
	return fmt.Sprintf("error %d: %s", e.Code, safetext.Clip(strings.Join(strings.Fields(e.Message), " "), 300))
}

// Object is a JSON object read by exact key, as JavaScript and Python clients
// read it. encoding/json would let "Result" stand in for "result".
type Object map[string]json.RawMessage

// AsObject returns nil if raw is not an object.
func AsObject(raw []byte) (object Object) {
	_ = json.Unmarshal(raw, &object)
	return object
}

// Text returns the string under a key, or nothing.
func (o Object) Text(key string) (text string) {
	_ = json.Unmarshal(o[key], &text)
	return text
}

// List returns the array under a key, or nothing.
func (o Object) List(key string) (items []json.RawMessage) {
	_ = json.Unmarshal(o[key], &items)
	return items
}

// Has reports whether a key holds anything but null.
func (o Object) Has(key string) bool { return o[key] != nil && string(o[key]) != "null" }

// Client is one connection to a server.
type Client struct {
	transport Transport
	peer      Peer
	modern    bool // the revision with no handshake

	lock    sync.Mutex
	lastID  int
	pending map[string]chan Object
	closed  chan struct{}
	failure error
}

// NewClient starts reading from a transport.
func NewClient(transport Transport, peer Peer) *Client {
	c := &Client{transport: transport, peer: peer, pending: map[string]chan Object{}, closed: make(chan struct{})}
	go func() {
		c.failure = transport.Serve(c.receive)
		close(c.closed)
	}()
	return c
}

// TooDeepNoise is what a Peer is told in place of a message that could not be read.
var TooDeepNoise = fmt.Sprintf("(a message nested more than %d deep)", MaxDepth)

func (c *Client) receive(data []byte) {
	data = bytes.ToValidUTF8(bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\ufeff"))), []byte("\ufffd"))
	var batch []json.RawMessage
	switch {
	case len(data) == 0:
	case TooDeep(data):
		c.peer.Noise([]byte(TooDeepNoise))
	case data[0] == '[' && json.Unmarshal(data, &batch) == nil:
		for _, message := range batch {
			c.dispatch(message)
		}
	default:
		// A banner with no line end runs into the first message.
		if start := bytes.Index(data, []byte(`{"`)); start > 0 && json.Valid(data[start:]) {
			c.peer.Noise(data[:start])
			data = data[start:]
		}
		c.dispatch(data)
	}
}

func (c *Client) dispatch(data []byte) {
	message := AsObject(data)
	if method := message.Text("method"); method != "" && message.Has("jsonrpc") {
		result := c.peer.Hear(method, message["params"])
		if message.Has("id") {
			c.answer(message["id"], result)
		}
		return
	}
	id := string(bytes.Trim(message["id"], `"`))
	c.lock.Lock()
	waiter := c.pending[id]
	if _, isResult := message["result"]; !isResult && !message.Has("error") {
		waiter = nil
	} else {
		delete(c.pending, id)
	}
	c.lock.Unlock()
	if waiter == nil {
		c.peer.Noise(data)
		return
	}
	waiter <- message
}

func (c *Client) answer(id json.RawMessage, result any) {
	message := map[string]any{"id": id, "result": result}
	if result == nil {
		message = map[string]any{"id": id, "error": map[string]any{"code": methodNotFound, "message": "Method not found"}}
	}
	ctx, cancel := context.WithTimeout(context.Background(), courtesyTimeout)
	defer cancel()
	_ = c.send(ctx, message) // a server that does not read its answer has only itself to blame
}

func (c *Client) send(ctx context.Context, message map[string]any) error {
	message["jsonrpc"] = "2.0"
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false) // no real client escapes these
	if err := encoder.Encode(message); err != nil {
		return err
	}
	return c.transport.Send(ctx, data.Bytes())
}

func (c *Client) roundTrip(ctx context.Context, method string, params map[string]any) (json.RawMessage, error) {
	waiter := make(chan Object, 1)
	c.lock.Lock()
	c.lastID++
	id := c.lastID
	c.pending[strconv.Itoa(id)] = waiter
	c.lock.Unlock()
	defer func() {
		c.lock.Lock()
		defer c.lock.Unlock()
		delete(c.pending, strconv.Itoa(id))
	}()
	if err := c.send(ctx, map[string]any{"id": id, "method": method, "params": params}); err != nil {
		return nil, err
	}
	select {
	case response := <-waiter:
		return unpack(response)
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-c.closed:
		if len(waiter) > 0 {
			return unpack(<-waiter)
		}
		return nil, c.failure
	}
}

func unpack(response Object) (json.RawMessage, error) {
	if !response.Has("error") {
		return response["result"], nil
	}
	failure := &Error{Raw: response["error"]}
	fields := AsObject(failure.Raw)
	failure.Message = fields.Text("message")
	_ = json.Unmarshal(fields["code"], &failure.Code)
	return nil, failure
}

// TooDeep reports whether JSON nests beyond MaxDepth.
func TooDeep(data []byte) bool {
	depth, inString := 0, false
	for i := 0; i < len(data); i++ {
		switch b := data[i]; {
		case inString && b == '\\':
			i++
		case b == '"':
			inString = !inString
		case inString:
		case b == '{' || b == '[':
			if depth++; depth > MaxDepth {
				return true
			}
		case b == '}' || b == ']':
			depth--
		}
	}
	return false
}
