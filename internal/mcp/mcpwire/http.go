package mcpwire

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/net/http/httpguts"
)

// HTTP is streamable HTTP, or after OpenStream the older pairing of POST and an event stream.
type HTTP struct {
	client          *http.Client
	life            context.Context
	end             context.CancelCauseFunc
	incoming        chan []byte
	legacy, greeted atomic.Bool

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

// do makes a request whose wait for headers ends with ctx, but whose body lasts as long as the transport.
func (h *HTTP) do(ctx context.Context, method string, body []byte, extra http.Header) (*http.Response, error) {
	requestCtx, cancel := context.WithCancel(h.life)
	defer context.AfterFunc(ctx, cancel)()
	h.lock.Lock()
	request, err := http.NewRequestWithContext(requestCtx, method, h.endpoint, bytes.NewReader(body))
	if err == nil {
		request.Header = h.header.Clone()
	}
	h.lock.Unlock()
	if err != nil {
		return nil, err
	}
	maps.Copy(request.Header, extra)
	response, err := h.client.Do(request)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), fmt.Errorf("%w: %w", ErrClosed, err))
	}
	h.setHeader("Mcp-Session-Id", response.Header.Get("Mcp-Session-Id"))
	return response, nil
}

// Send implements Transport.
func (h *HTTP) Send(ctx context.Context, message []byte) error {
	fields := AsObject(message)
	header := http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	if params := AsObject(fields["params"]); params.Has("_meta") {
		header.Set("Mcp-Method", fields.Text("method"))
		if name := cmp.Or(params.Text("name"), params.Text("uri")); name != "" && httpguts.ValidHeaderFieldValue(name) {
			header.Set("Mcp-Name", name)
		}
	}
	response, err := h.do(ctx, http.MethodPost, message, header) //nolint:bodyclose // the reader closes it
	if err != nil {
		return err
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		return refusalOf(response)
	}
	go func() {
		defer response.Body.Close()
		if isEventStream(response) {
			_ = h.readEvents(response.Body, nil)
		} else if body, _ := io.ReadAll(io.LimitReader(response.Body, MaxMessageBytes)); json.Valid(body) {
			h.deliver(body)
		}
	}()
	return nil
}

// Relay is Send for another client's messages. It does for that client what Open would: it finds
// the transport that the server speaks, names the revision, and listens for what the server says unasked.
func (h *HTTP) Relay(ctx context.Context, message []byte) error {
	fields := AsObject(message)
	params := AsObject(fields["params"])
	h.useRevision(AsObject(params["_meta"]).Text(metaPrefix + "protocolVersion"))
	err := h.Send(ctx, message)
	var refusal *Error
	switch method := fields.Text("method"); {
	case method == "initialize" && errors.As(err, &refusal) && h.OpenStream(ctx) == nil:
		h.legacy.Store(true)
		return h.Send(ctx, message)
	case method == "notifications/initialized" && !h.legacy.Load():
		go h.listen()
	}
	return err
}

func (h *HTTP) listen() {
	if response, err := h.do(h.life, http.MethodGet, nil, http.Header{"Accept": {"text/event-stream"}}); err == nil {
		if isEventStream(response) {
			_ = h.readEvents(response.Body, nil)
		}
		_ = response.Body.Close()
	}
}

// refusalOf takes an HTTP error for a JSON-RPC one: some servers answer an unknown method with 404.
func refusalOf(response *http.Response) error {
	defer response.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(response.Body, 1<<20))
	if _, err := unpack(AsObject(body)); err != nil && AsObject(body).Has("jsonrpc") {
		return err
	}
	refusal := &Error{Code: response.StatusCode, Message: "HTTP " + http.StatusText(response.StatusCode)}
	if response.StatusCode == http.StatusNotFound || response.StatusCode == http.StatusMethodNotAllowed {
		refusal.Code = methodNotFound
	}
	return refusal
}

// OpenStream switches to the transport of 2024, in which the server names the URL to post to.
func (h *HTTP) OpenStream(ctx context.Context) error {
	response, err := h.do(ctx, http.MethodGet, nil, http.Header{"Accept": {"text/event-stream"}}) //nolint:bodyclose // the reader closes it
	if err != nil {
		return err
	}
	if !isEventStream(response) {
		return refusalOf(response)
	}
	named := make(chan string, 1)
	go func() {
		defer response.Body.Close()
		h.end(h.readEvents(response.Body, named))
	}()
	select {
	case reference := <-named:
		endpoint, err := response.Request.URL.Parse(reference)
		if err != nil || endpoint.Host != response.Request.URL.Host || endpoint.Scheme != response.Request.URL.Scheme {
			return fmt.Errorf("the server names %q, on another host, as its endpoint", reference)
		}
		h.lock.Lock()
		defer h.lock.Unlock()
		h.endpoint = endpoint.String()
		return nil
	case <-h.life.Done():
		return context.Cause(h.life)
	case <-ctx.Done():
		return ctx.Err()
	}
}

func isEventStream(response *http.Response) bool {
	return strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream")
}

func (h *HTTP) deliver(message []byte) {
	if !h.greeted.Load() {
		if revision := AsObject(AsObject(message)["result"]).Text("protocolVersion"); httpguts.ValidHeaderFieldValue(revision) && revision != "" {
			h.useRevision(revision)
			h.greeted.Store(true)
		}
	}
	select {
	case h.incoming <- message:
	case <-h.life.Done():
	}
}

func (h *HTTP) readEvents(stream io.Reader, endpoint chan<- string) error {
	var kind string
	var data []byte
	lines := newLineScanner(stream)
	for lines.Scan() && len(data) <= MaxMessageBytes {
		switch field, value, _ := strings.Cut(lines.Text(), ":"); {
		case field == "event":
			kind = strings.TrimSpace(value)
		case field == "data":
			data = append(append(data, value...), '\n')
		case lines.Text() != "":
		case kind == "endpoint":
			select {
			case endpoint <- string(bytes.TrimSpace(data)):
			default:
			}
			kind, data = "", nil
		default:
			h.deliver(data)
			kind, data = "", nil
		}
	}
	return whyEnded(lines)
}

// OpenHTTP greets a server at a URL by whichever HTTP transport it speaks.
func OpenHTTP(ctx context.Context, connect func() *HTTP, peer Peer) (*Client, json.RawMessage, error) {
	transport := connect()
	client := NewClient(transport, peer)
	opening, err := client.Open(ctx)
	if refusal := (*Error)(nil); errors.As(err, &refusal) {
		transport.Close()
		if transport = connect(); transport.OpenStream(ctx) == nil {
			client = NewClient(transport, peer)
			opening, err = client.Open(ctx)
		}
	}
	if err != nil {
		transport.Close()
	}
	return client, opening, err
}
