package mcpwire

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptrace"
	"regexp"
	"sync"
	"sync/atomic"
	"time"
)

// Relay carries another client's messages over HTTP, and does for that client what it would over HTTP itself: it finds
// the transport that the server speaks, listens for what is said unasked, and starts anew if the session is lost.
type Relay struct {
	*HTTP
	// SchemaOf, if set, returns a tool's input schema.
	SchemaOf func(tool string) []byte

	isLegacy  atomic.Bool // the server speaks only the transport of 2024
	greeting  atomic.Pointer[[]byte]
	renewing  sync.Mutex
	listening atomic.Pointer[context.Context] // it ends with the standing stream
}

// Pass sends a message. For a request, it returns nil only once the reply has gone to Serve, or is to come on
// another stream. To end ctx closes the request's stream.
func (r *Relay) Pass(ctx context.Context, message []byte) error {
	fields := AsObject(message)
	switch fields.Text("method") {
	case "initialize":
		return r.greet(ctx, message)
	case "notifications/initialized":
		defer r.listen()
	}
	session := r.session()
	err := r.exchange(ctx, message, nil, r.deliver)
	if session != "" && isSessionLost(err) && r.hasLost(ctx, session) {
		if err := r.renew(ctx, session); err != nil {
			return fmt.Errorf("the server has lost its session, and gives no new one: %w", err)
		}
		err = r.exchange(ctx, message, nil, r.deliver)
	}
	return r.deliverIfReply(fields, err)
}

func (r *Relay) greet(ctx context.Context, greeting []byte) error {
	r.greeting.Store(&greeting)
	err := r.exchange(ctx, greeting, nil, r.deliver)
	// If the older transport fails too, the first refusal says more.
	if isRefusal(err) && r.OpenStream(ctx) == nil {
		r.isLegacy.Store(true)
		err = r.exchange(ctx, greeting, nil, r.deliver)
	}
	return r.deliverIfReply(AsObject(greeting), err)
}

// deliverIfReply hands on the JSON-RPC error in a failed HTTP response as the request's reply. It returns any other.
func (r *Relay) deliverIfReply(request Object, err error) error {
	var refusal *Error
	if !errors.As(err, &refusal) || refusal.Raw == nil || !isRequest(request) {
		return err
	}
	r.deliver(fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"error":%s}`, request["id"], refusal.Raw))
	return nil
}

func isRequest(message Object) bool { return message.Has("id") && message.Has("method") }

var aboutSession = regexp.MustCompile(`(?i)session|not initiali[sz]ed`)

// isSessionLost reports whether a server turned a message away unread, as after its restart.
// The standard asks for 404, and many servers answer 400.
func isSessionLost(err error) bool {
	var refusal *Error
	if !errors.As(err, &refusal) {
		return false
	}
	namesSession := aboutSession.MatchString(refusal.Message)
	return refusal.Status == http.StatusNotFound || refusal.Status == http.StatusBadRequest && namesSession
}

// hasLost asks whether a session is gone. A tool's own error can look alike, and its call must not be made again.
func (r *Relay) hasLost(ctx context.Context, session string) bool {
	const ping = `{"jsonrpc":"2.0","id":"vet-ping","method":"ping"}`
	err := r.exchange(ctx, []byte(ping), http.Header{sessionHeader: {session}}, func([]byte) {})
	var refusal *Error
	knowsNoPing := errors.As(err, &refusal) && refusal.Raw != nil && refusal.Code == methodNotFound
	return isSessionLost(err) && !knowsNoPing
}

// renew greets the server again as the client did, unless another request has already replaced the lost session.
func (r *Relay) renew(ctx context.Context, lost string) error {
	r.renewing.Lock()
	defer r.renewing.Unlock()
	greeting := r.greeting.Load()
	if r.session() != lost || greeting == nil {
		return nil
	}
	unheard := func([]byte) {} // the client has had its answer
	if err := r.exchange(ctx, *greeting, http.Header{sessionHeader: nil}, unheard); err != nil {
		return err
	}
	defer r.listen()
	return r.exchange(ctx, []byte(`{"jsonrpc":"2.0","method":"notifications/initialized"}`), nil, unheard)
}

// listen starts to deliver what the server says unasked, for as long as it offers this session a stream for that.
// It returns once that stream is asked for, so that the server knows of it before the next request comes.
func (r *Relay) listen() {
	if r.isLegacy.Load() {
		return
	}
	session := r.session()
	listening, ended := context.WithCancel(r.life)
	r.listening.Store(&listening)
	asking, asked := context.WithCancel(listening)
	traced := httptrace.WithClientTrace(r.life, &httptrace.ClientTrace{
		WroteRequest: func(httptrace.WroteRequestInfo) { asked() },
	})
	go func() {
		defer ended()
		standing := &replyStream{deliver: r.deliver, retry: time.Second}
		for r.session() == session {
			err := standing.readFrom(traced, r.HTTP)
			asked() // also if it could not be sent
			var refusal *Error
			if errors.As(err, &refusal) && refusal.Status < http.StatusInternalServerError {
				return // it offers none
			}
			if err != nil {
				standing.retry = min(2*standing.retry, maxRetry)
			}
			if standing.pause(r.life) != nil {
				return
			}
		}
	}()
	<-asking.Done()
}

// awaitElsewhere is for a request that the server has only accepted. Some reply on the standing stream, so it returns
// once there is none. The session takes no notice of its error if the reply has come.
func (r *Relay) awaitElsewhere(ctx context.Context) error {
	if listening := r.listening.Load(); listening != nil {
		select {
		case <-(*listening).Done():
		case <-ctx.Done():
		}
	}
	return errNoReply
}
