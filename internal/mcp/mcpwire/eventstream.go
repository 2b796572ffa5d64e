package mcpwire

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
)

func isEventStream(response *http.Response) bool {
	return strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream")
}

func (h *HTTP) getEventStream(ctx context.Context) (*http.Response, error) {
	return h.do(ctx, http.MethodGet, nil, http.Header{"Accept": {"text/event-stream"}})
}

// listen delivers what a server says unasked, if it offers a stream for that.
func (h *HTTP) listen() {
	response, err := h.getEventStream(h.life)
	if err != nil {
		return
	}
	defer response.Body.Close()
	if isEventStream(response) {
		_ = h.readEvents(response.Body, nil)
	}
}

// OpenStream switches to the transport of 2024, in which the server names the URL to post to.
func (h *HTTP) OpenStream(ctx context.Context) error {
	response, err := h.getEventStream(ctx) //nolint:bodyclose // the reader closes it
	if err != nil {
		return err
	}
	if !isEventStream(response) {
		return refusalOf(response)
	}
	endpoints := make(chan string, 1)
	go func() {
		defer response.Body.Close()
		h.end(h.readEvents(response.Body, endpoints))
	}()
	select {
	case reference := <-endpoints:
		return h.useEndpoint(response.Request.URL, reference)
	case <-h.life.Done():
		return context.Cause(h.life)
	case <-ctx.Done():
		return ctx.Err()
	}
}

// useEndpoint has later messages posted to reference, which must have the origin of the stream that named it.
func (h *HTTP) useEndpoint(stream *url.URL, reference string) error {
	endpoint, err := stream.Parse(reference)
	if err != nil || endpoint.Host != stream.Host || endpoint.Scheme != stream.Scheme {
		return fmt.Errorf("the server names %q, on another host, as its endpoint", reference)
	}
	h.lock.Lock()
	defer h.lock.Unlock()
	h.endpoint = endpoint.String()
	return nil
}

// readEvents delivers server-sent events until the stream ends, and says why it did.
// The data of an "endpoint" event goes to endpoints instead, which may be nil.
func (h *HTTP) readEvents(stream io.Reader, endpoints chan<- string) error {
	var kind string
	var data []byte
	lines := newLineScanner(stream)
	for lines.Scan() && len(data) <= MaxMessageBytes {
		line := lines.Text()
		if line == "" { // a blank line ends an event
			h.handleEvent(kind, data, endpoints)
			kind = ""
			data = nil
			continue
		}
		field, value, _ := strings.Cut(line, ":")
		switch field {
		case "event":
			kind = strings.TrimSpace(value)
		case "data":
			data = append(data, value...)
			data = append(data, '\n')
		}
	}
	return whyEnded(lines)
}

func (h *HTTP) handleEvent(kind string, data []byte, endpoints chan<- string) {
	if kind != "endpoint" {
		h.deliver(data)
		return
	}
	select {
	case endpoints <- string(bytes.TrimSpace(data)):
	default: // no one is waiting for an endpoint
	}
}
