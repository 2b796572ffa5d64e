package mcpwire

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptrace"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/net/http/httpguts"
)

// HTTP is streamable HTTP, or after OpenStream the older pairing of POST and an event stream.
type HTTP struct {
	client   *http.Client
	life     context.Context // it ends with the transport
	end      context.CancelCauseFunc
	incoming chan []byte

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

// EndSession tells the server that its session is over, if it keeps one. It works after Close too.
func (h *HTTP) EndSession() {
	const patience = 2 * time.Second
	ctx, cancel := context.WithTimeout(context.WithoutCancel(h.life), patience)
	defer cancel()
	request, err := h.newRequest(ctx, http.MethodDelete, nil)
	if err != nil || request.Header.Get(sessionHeader) == "" {
		return
	}
	if response, err := h.client.Do(request); err == nil { // otherwise the session expires by itself
		_ = response.Body.Close()
	}
}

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

func (h *HTTP) setHeader(name, value string) {
	h.lock.Lock()
	defer h.lock.Unlock()
	if value != "" {
		h.header.Set(name, value)
	}
}

// session returns the id of the server's session, or "" if it keeps none.
func (h *HTTP) session() string {
	h.lock.Lock()
	defer h.lock.Unlock()
	return h.header.Get(sessionHeader)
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

// Advice is an error with which a client's own transport says what the user must do. The server is still there.
type Advice interface {
	error
	IsAdvice()
}

// do makes a request whose wait for headers ends with ctx, but whose body lasts as long as the transport.
func (h *HTTP) do(ctx context.Context, method string, body []byte, extra http.Header) (*http.Response, error) {
	requestCtx, cancel := context.WithCancel(h.life)
	detach := context.AfterFunc(ctx, cancel)
	defer detach()
	if trace := httptrace.ContextClientTrace(ctx); trace != nil {
		requestCtx = httptrace.WithClientTrace(requestCtx, trace)
	}
	request, err := h.newRequest(requestCtx, method, body)
	if err != nil {
		return nil, err
	}
	maps.Copy(request.Header, extra) // a key with no values leaves that header out
	response, err := h.client.Do(request)
	if err != nil {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		var advice Advice
		if errors.As(err, &advice) {
			return nil, advice
		}
		return nil, fmt.Errorf("%w: %w", ErrClosed, err)
	}
	h.setHeader(sessionHeader, response.Header.Get(sessionHeader))
	return response, nil
}

// Send implements Transport.
func (h *HTTP) Send(ctx context.Context, message []byte) error {
	response, err := h.do(ctx, http.MethodPost, message, headerFor(message, nil))
	if err != nil {
		return err
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		return refusalOf(response)
	}
	go h.readResponse(response)
	return nil
}

// readResponse delivers the messages in the response to a POST, and closes it.
func (h *HTTP) readResponse(response *http.Response) {
	defer response.Body.Close()
	if isEventStream(response) {
		_ = readEvents(response.Body, func(e event) bool {
			h.deliver(e.data)
			return true
		})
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
			h.setHeader(revisionHeader, revision)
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
	var refusal *Error
	if _, err := unpack(message); errors.As(err, &refusal) && message.Has("jsonrpc") {
		refusal.Status = response.StatusCode
		return refusal
	}
	status := response.StatusCode
	refusal = &Error{Code: status, Status: status, Message: "HTTP " + http.StatusText(status)}
	if response.StatusCode == http.StatusNotFound || response.StatusCode == http.StatusMethodNotAllowed {
		refusal.Code = methodNotFound
	}
	return refusal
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
