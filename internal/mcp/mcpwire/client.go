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
	"time"

	"vet.invalid/vet/internal/text/safetext"
)

// Limits on one message.
const (
	MaxMessageBytes = 32 << 20
	MaxDepth        = 200
	MaxValues       = 1_000_000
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
	// Offers names what the client can do for a server. Nil stands for Roots, Sampling and Elicitation.
	Offers []string
	// DiscoverFor, if set, has it try the modern revision first, and wait that long for an answer.
	DiscoverFor time.Duration
	// OnMessage is given each request and notification. Its result answers a request; nil refuses it.
	OnMessage func(method string, params json.RawMessage) any
	// OnNoise is given what is not JSON-RPC, such as a banner.
	OnNoise func(line []byte)
}

// Error is a JSON-RPC error.
type Error struct {
	Code    int
	Message string
	Raw     json.RawMessage // as the server wrote it; nil if it was made from an HTTP status
	Status  int             // of the HTTP response, if that was a failure
}

func (e *Error) Error() string {
	oneLine := strings.Join(strings.Fields(e.Message), " ")
	return fmt.Sprintf("error %d: %s", e.Code, safetext.Clip(oneLine, 300))
}

// isRefusal reports whether the server itself answered with an error, as against not answering.
func isRefusal(err error) bool {
	var refusal *Error
	return errors.As(err, &refusal)
}

// Client is one connection to a server.
type Client struct {
	transport Transport
	peer      Peer
	modern    bool // it speaks modernRevision, which has no handshake

	lock    sync.Mutex
	lastID  int
	pending map[string]chan Object // the requests that wait for a response, by id

	closed  chan struct{}
	failure error // why the connection ended; it is set before closed is closed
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

// UnreadNoise starts what a Peer is told in place of a message that could not be read. The reason follows.
const UnreadNoise = "a message was not read: "

// receive handles one line or event from the server: a message, a batch of messages, or noise.
func (c *Client) receive(data []byte) {
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	data = bytes.ToValidUTF8(bytes.TrimSpace(data), []byte("\ufffd"))
	if len(data) == 0 {
		return
	}
	if err := CheckSize(data); err != nil {
		c.refuse(data, err)
		return
	}
	var batch []json.RawMessage
	if data[0] == '[' && json.Unmarshal(data, &batch) == nil {
		for _, message := range batch {
			c.dispatch(message)
		}
		return
	}
	// A banner with no line end runs into the first message.
	if start := bytes.Index(data, []byte(`{"`)); start > 0 && json.Valid(data[start:]) {
		c.peer.OnNoise(data[:start])
		data = data[start:]
	}
	c.dispatch(data)
}

// refuse tells the peer of a message that is too large to read, and fails the request that it answers.
func (c *Client) refuse(data []byte, reason error) {
	text := UnreadNoise + reason.Error()
	c.peer.OnNoise([]byte(text))
	message := Envelope(data)
	if message.Has("method") {
		return
	}
	if waiter := c.removePending(string(bytes.Trim(message["id"], `"`))); waiter != nil {
		waiter <- Object{"error": fmt.Appendf(nil, `{"message":%q}`, text)}
	}
}

// dispatch gives a request or notification to the peer, and a response to the request that waits for it.
func (c *Client) dispatch(data []byte) {
	message := AsObject(data)
	if method := message.Text("method"); method != "" && message.Has("jsonrpc") {
		result := c.peer.OnMessage(method, message["params"])
		if message.Has("id") {
			c.answer(message["id"], result)
		}
		return
	}
	_, hasResult := message["result"] // null is a result too
	if !hasResult && !message.Has("error") {
		c.peer.OnNoise(data)
		return
	}
	id := string(bytes.Trim(message["id"], `"`)) // a server may send the number back as a string
	waiter := c.removePending(id)
	if waiter == nil {
		c.peer.OnNoise(data)
		return
	}
	waiter <- message
}

// answer responds to a request of the server's. A nil result refuses it.
func (c *Client) answer(id json.RawMessage, result any) {
	message := map[string]any{"id": id}
	if result == nil {
		message["error"] = map[string]any{"code": methodNotFound, "message": "Method not found"}
	} else {
		message["result"] = result
	}
	ctx, cancel := context.WithTimeout(context.Background(), answerTimeout)
	defer cancel()
	_ = c.send(ctx, message) // only the server loses if it does not read its answer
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

// addPending returns the id for a new request, and the channel on which its response will arrive.
func (c *Client) addPending() (int, chan Object) {
	c.lock.Lock()
	defer c.lock.Unlock()
	c.lastID++
	waiter := make(chan Object, 1)
	c.pending[strconv.Itoa(c.lastID)] = waiter
	return c.lastID, waiter
}

// removePending forgets a request. It returns the request's channel, or nil if none has that id.
func (c *Client) removePending(id string) chan Object {
	c.lock.Lock()
	defer c.lock.Unlock()
	waiter := c.pending[id]
	delete(c.pending, id)
	return waiter
}

// roundTrip sends one request and waits for its response.
func (c *Client) roundTrip(ctx context.Context, method string, params map[string]any) (json.RawMessage, error) {
	id, waiter := c.addPending()
	defer c.removePending(strconv.Itoa(id))
	if err := c.send(ctx, map[string]any{"id": id, "method": method, "params": params}); err != nil {
		return nil, err
	}
	select {
	case response := <-waiter:
		return unpack(response)
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-c.closed:
		// The server may have responded just before it closed the connection.
		if len(waiter) > 0 {
			return unpack(<-waiter)
		}
		return nil, c.failure
	}
}

// unpack returns the result of a response, or its error as an *Error.
func unpack(response Object) (json.RawMessage, error) {
	if !response.Has("error") {
		return response["result"], nil
	}
	fields := AsObject(response["error"])
	failure := &Error{Message: fields.Text("message"), Raw: response["error"]}
	_ = json.Unmarshal(fields["code"], &failure.Code)
	return nil, failure
}

// EndSession tells a server over HTTP that the client has done.
func (c *Client) EndSession() {
	if transport, isHTTP := c.transport.(*HTTP); isHTTP {
		transport.EndSession()
	}
}
