package mcpwire

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"sync"
	"sync/atomic"

	"golang.org/x/net/http/httpguts"
)

// HTTP is streamable HTTP, or after OpenStream the older pairing of POST and an event stream.
type HTTP struct {
	client   *http.Client
	life     context.Context // it ends with the transport
	end      context.CancelCauseFunc
	incoming chan []byte

	legacy        atomic.Bool // Relay has switched to the older transport
	revisionKnown atomic.Bool // the server has named its revision

	lock     sync.Mutex
	endpoint string
	header   http.Header
}

// NewHTTP returns a transport that lives until Close or until ctx ends.
func NewHTTP(ctx context.Context, client *http.Client, endpoint string, header http.Header) *HTTP {
	h := &HTTP{client: client, endpoint: endpoint, header: http.Header{}, incoming: make(chan []byte)}
	maps.Copy(h.header, header)
	h.life, h.end = context.WithCancelCause(ctx)
	return h
}

// Close ends the connection.
func (h *HTTP) Close() { h.end(ErrClosed) }

// Serve implements Transport.
func (h *HTTP) Serve(deliver func([]byte)) error {
	for {
		select {
		case message := <-h.incoming:
			deliver(message)
		case <-h.life.Done():
			return context.Cause(h.life)
		}
	}
}

func (h *HTTP) useRevision(revision string) { h.setHeader("MCP-Protocol-Version", revision) }

func (h *HTTP) setHeader(name, value string) {
	h.lock.Lock()
	defer h.lock.Unlock()
	if value != "" {
		h.header.Set(name, value)
	}
}

// newRequest returns a request to the endpoint, with the headers that the session has so far.
func (h *HTTP) newRequest(ctx context.Context, method string, body []byte) (*http.Request, error) {
	h.lock.Lock()
	defer h.lock.Unlock()
	request, err := http.NewRequestWithContext(ctx, method, h.endpoint, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = h.header.Clone()
	return request, nil
}

// do makes a request whose wait for headers ends with ctx, but whose body lasts as long as the transport.
func (h *HTTP) do(ctx context.Context, method string, body []byte, extra http.Header) (*http.Response, error) {
	requestCtx, cancel := context.WithCancel(h.life)
	detach := context.AfterFunc(ctx, cancel)
	defer detach()
	request, err := h.newRequest(requestCtx, method, body)
	if err != nil {
		return nil, err
	}
	maps.Copy(request.Header, extra)
	response, err := h.client.Do(request)
	if err != nil {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		return nil, fmt.Errorf("%w: %w", ErrClosed, err)
	}
	h.setHeader("Mcp-Session-Id", response.Header.Get("Mcp-Session-Id"))
	return response, nil
}

// Send implements Transport.
func (h *HTTP) Send(ctx context.Context, message []byte) error {
	response, err := h.do(ctx, http.MethodPost, message, headerFor(message))
	if err != nil {
		return err
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		return refusalOf(response)
	}
	go h.readResponse(response)
	return nil
}

// headerFor returns the headers with which a message is posted. The modern revision, whose
// messages have _meta, repeats the method and the name of its object there.
func headerFor(message []byte) http.Header {
	header := http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	fields := AsObject(message)
	params := AsObject(fields["params"])
	if !params.Has("_meta") {
		return header
	}
	header.Set("Mcp-Method", fields.Text("method"))
	name := cmp.Or(params.Text("name"), params.Text("uri"))
	if name != "" && httpguts.ValidHeaderFieldValue(name) {
		header.Set("Mcp-Name", name)
	}
	return header
}

// readResponse delivers the messages in the response to a POST, and closes it.
func (h *HTTP) readResponse(response *http.Response) {
	defer response.Body.Close()
	if isEventStream(response) {
		_ = h.readEvents(response.Body, nil)
		return
	}
	body, _ := io.ReadAll(io.LimitReader(response.Body, MaxMessageBytes))
	if json.Valid(body) {
		h.deliver(body)
	}
}

// deliver hands a message to Serve. The first one to name a revision sets it for later requests.
func (h *HTTP) deliver(message []byte) {
	if !h.revisionKnown.Load() {
		result := AsObject(AsObject(message)["result"])
		revision := result.Text("protocolVersion")
		if revision != "" && httpguts.ValidHeaderFieldValue(revision) {
			h.useRevision(revision)
			h.revisionKnown.Store(true)
		}
	}
	select {
	case h.incoming <- message:
	case <-h.life.Done():
	}
}

// refusalOf closes a failed response and returns its JSON-RPC error. Where it has none, the HTTP
// error is made into one, because some servers answer an unknown method with 404.
func refusalOf(response *http.Response) error {
	defer response.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(response.Body, 1<<20))
	message := AsObject(body)
	if _, err := unpack(message); err != nil && message.Has("jsonrpc") {
		return err
	}
	refusal := &Error{Code: response.StatusCode, Message: "HTTP " + http.StatusText(response.StatusCode)}
	if response.StatusCode == http.StatusNotFound || response.StatusCode == http.StatusMethodNotAllowed {
		refusal.Code = methodNotFound
	}
	return refusal
}

// Relay is Send for another client's messages. It does for that client what Open would: it finds
// the transport that the server speaks, names the revision, and listens for what the server says unasked.
func (h *HTTP) Relay(ctx context.Context, message []byte) error {
	fields := AsObject(message)
	meta := AsObject(AsObject(fields["params"])["_meta"])
	h.useRevision(meta.Text(metaPrefix + "protocolVersion"))

	err := h.Send(ctx, message)
	method := fields.Text("method")
	if method == "initialize" && isRefusal(err) {
		if h.OpenStream(ctx) != nil {
			return err // the first refusal says more than the failure of the fallback
		}
		h.legacy.Store(true)
		return h.Send(ctx, message)
	}
	if method == "notifications/initialized" && !h.legacy.Load() {
		go h.listen()
	}
	return err
}

// OpenHTTP greets a server at a URL by whichever HTTP transport it speaks.
func OpenHTTP(ctx context.Context, connect func() *HTTP, peer Peer) (*Client, json.RawMessage, error) {
	transport := connect()
	client := NewClient(transport, peer)
	opening, err := client.Open(ctx)
	if isRefusal(err) {
		// The server may speak only the older transport.
		transport.Close()
		transport = connect()
		if transport.OpenStream(ctx) == nil {
			client = NewClient(transport, peer)
			opening, err = client.Open(ctx)
		}
	}
	if err != nil {
		transport.Close()
	}
	return client, opening, err
}
