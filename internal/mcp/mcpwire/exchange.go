package mcpwire

import (
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"time"
)

const (
	usualRetry = 250 * time.Millisecond
	minRetry   = 50 * time.Millisecond
	maxRetry   = 30 * time.Second
	// maxFruitlessResumptions bounds the tries in a row, at the rest of a stream, that bring no new event.
	maxFruitlessResumptions = 5
)

var errNoReply = errors.New("the server ended its response before it had replied")

// exchange posts a message with some more headers. For a request, it delivers what comes back, up to the reply.
func (r *Relay) exchange(ctx context.Context, message []byte, extra http.Header, deliver func([]byte)) error {
	header := headerFor(message, r.SchemaOf)
	maps.Copy(header, extra)
	response, err := r.do(ctx, http.MethodPost, message, header)
	if err != nil {
		return err
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		return refusalOf(response)
	}
	fields := AsObject(message)
	if !isRequest(fields) || r.isLegacy.Load() {
		go r.readResponse(response)
		return nil
	}
	if response.StatusCode == http.StatusAccepted {
		go r.readResponse(response)
		return r.awaitElsewhere(ctx)
	}
	stream := &replyStream{id: fields["id"], deliver: deliver, retry: usualRetry}
	stream.read(ctx, response)
	return stream.resume(ctx, r.HTTP)
}

// replyStream is what a server sends for one request, over one response or several. With no id it has no end.
type replyStream struct {
	id      []byte
	deliver func([]byte)

	isAnswered bool
	lastEvent  string
	retry      time.Duration
}

// read delivers a response's messages up to the reply, and closes it.
func (s *replyStream) read(ctx context.Context, response *http.Response) {
	defer response.Body.Close()
	defer context.AfterFunc(ctx, func() { _ = response.Body.Close() })()
	if !isEventStream(response) {
		body, _ := io.ReadAll(io.LimitReader(response.Body, MaxMessageBytes)) // what was cut off is no reply
		s.take(body)
		return
	}
	_ = readEvents(response.Body, func(e event) bool {
		if e.id != "" {
			s.lastEvent = e.id
		}
		if e.retry > 0 {
			s.retry = min(max(e.retry, minRetry), maxRetry)
		}
		s.take(e.data)
		return !s.isAnswered
	})
}

func (s *replyStream) take(message []byte) {
	message = bytes.TrimSpace(message)
	if len(message) == 0 {
		return
	}
	s.deliver(message)
	if fields := Envelope(bytes.TrimPrefix(message, []byte("["))); s.id != nil && IsReply(fields) {
		s.isAnswered = true // whatever its id, no other reply belongs on this stream
		if !bytes.Equal(fields["id"], s.id) {
			s.deliver(errorReply(s.id, "the server replied under another id"))
		}
	}
}

// resume asks for the rest of a stream that ended before the reply, if the server has numbered its events.
func (s *replyStream) resume(ctx context.Context, transport *HTTP) error {
	for fruitless := 0; !s.isAnswered; fruitless++ {
		if s.lastEvent == "" || fruitless == maxFruitlessResumptions {
			return errNoReply
		}
		if err := s.pause(ctx); err != nil {
			return err
		}
		before := s.lastEvent
		if isRefusal(s.readFrom(ctx, transport)) {
			return errNoReply // and not the refusal, on which the request would be made a second time
		}
		if s.lastEvent != before {
			fruitless = -1
		}
	}
	return nil
}

// readFrom asks for the stream from after its last event, and reads that.
func (s *replyStream) readFrom(ctx context.Context, transport *HTTP) error {
	response, err := transport.getEventStream(ctx, s.lastEvent)
	if err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK || !isEventStream(response) {
		return refusalOf(response)
	}
	s.read(ctx, response)
	return nil
}

func (s *replyStream) pause(ctx context.Context) error {
	select {
	case <-time.After(s.retry):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
