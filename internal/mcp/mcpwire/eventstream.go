package mcpwire

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
)

func isEventStream(response *http.Response) bool {
	return strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream")
}

// getEventStream asks for a stream. With the id of an event, it asks for the rest of the stream that had that.
func (h *HTTP) getEventStream(ctx context.Context, after string) (*http.Response, error) {
	header := http.Header{"Accept": {"text/event-stream"}}
	if after != "" {
		header.Set("Last-Event-ID", after)
	}
	return h.do(ctx, http.MethodGet, nil, header)
}

// OpenStream switches to the transport of 2024, in which the server names the URL to post to.
func (h *HTTP) OpenStream(ctx context.Context) error {
	response, err := h.getEventStream(ctx, "") //nolint:bodyclose // the reader closes it
	if err != nil {
		return err
	}
	if !isEventStream(response) {
		return refusalOf(response)
	}
	endpoints := make(chan string, 1)
	go func() {
		defer response.Body.Close()
		h.end(readEvents(response.Body, func(e event) bool {
			h.handleEvent(e, endpoints)
			return true
		}))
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

// event is one server-sent event. Any part of it may be empty.
type event struct {
	kind, id string
	data     []byte
	retry    time.Duration // how long to wait before asking for the rest of the stream
}

// readEvents visits each event until visit returns false or the stream ends, and says why it stopped.
func readEvents(stream io.Reader, visit func(event) bool) error {
	var e event
	lines := newLineScanner(stream)
	for lines.Scan() && len(e.data) <= MaxMessageBytes {
		line := lines.Text()
		if line == "" { // a blank line ends an event
			if !visit(e) {
				return nil
			}
			e = event{}
			continue
		}
		field, value, _ := strings.Cut(line, ":")
		switch field {
		case "event":
			e.kind = strings.TrimSpace(value)
		case "id":
			e.id = strings.TrimSpace(value)
		case "retry":
			e.retry, _ = time.ParseDuration(strings.TrimSpace(value) + "ms") // one that is no number is ignored
		case "data":
			e.data = append(e.data, value...)
			e.data = append(e.data, '\n')
		}
	}
	return whyEnded(lines)
}

// handleEvent delivers an event of the older transport, unless it names the endpoint.
func (h *HTTP) handleEvent(e event, endpoints chan<- string) {
	if e.kind != "endpoint" {
		h.deliver(e.data)
		return
	}
	select {
	case endpoints <- string(bytes.TrimSpace(e.data)):
	default: // no one is waiting for an endpoint
	}
}
