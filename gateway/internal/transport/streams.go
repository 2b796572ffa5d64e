package transport

import (
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"vet.invalid/vet/gateway/internal/jsonrpc"
	"vet.invalid/vet/gateway/internal/session"
)

const (
	// standingStream is the id of the stream that a GET opens, which answers no request.
	standingStream = ""

	maxBacklog = 64
	idleLimit  = 30 * time.Minute
	// writeLimit keeps a client that has stopped reading from holding up its server.
	writeLimit = time.Minute
	// lastReplyWait is how long a request's stream outlasts its session, so that it can be told why that ended.
	lastReplyWait = time.Second
)

// httpSession is a session whose client listens on event streams.
type httpSession struct {
	Session
	idle *time.Timer // runs while no stream is open
	// isShared is set in the revision with no sessions, where all of a user's clients speak through this one.
	isShared bool
	lastName atomic.Int64

	lock     sync.Mutex
	streams  map[string]*stream // by the id of the request that each answers
	inFlight []*stream          // the streams whose requests have no reply yet, oldest first
	backlog  [][]byte           // what the server said while no stream was open
}

func newHTTPSession(open Open, isShared bool) (*httpSession, error) {
	s := &httpSession{isShared: isShared, streams: map[string]*stream{}}
	opened, err := open(s.deliver)
	if err != nil {
		return nil, err
	}
	s.Session = opened
	s.idle = time.AfterFunc(idleLimit, func() { s.End(session.ErrClientLeft) })
	return s, nil
}

// stream is one open response to the client.
type stream struct {
	names
	events chan event
	closed chan struct{}
}

type event struct {
	line   []byte
	isLast bool
}

// send waits until the stream takes an event, or is closed.
func (s *stream) send(e event) {
	select {
	case s.events <- e:
	case <-s.closed:
	}
}

func (s *httpSession) deliver(line []byte, replyTo string) {
	if to := s.route(line, replyTo); to != nil {
		to.send(event{line: to.restore(line), isLast: replyTo != ""})
	}
}

// route returns the stream that a line belongs on, or nil if there is none. A reply goes on its request's stream.
// So does what names that request, as its progress does. Anything else goes with the newest request in flight, or on
// the standing stream, or failing both, into the backlog.
func (s *httpSession) route(line []byte, replyTo string) *stream {
	var token, subscription string
	if replyTo == "" {
		token, subscription = subjectOf(line)
	}
	s.lock.Lock()
	defer s.lock.Unlock()
	if replyTo != "" {
		answered := s.streams[replyTo]
		s.removeInFlight(answered)
		return answered
	}
	if token != "" || subscription != "" {
		for _, candidate := range s.inFlight {
			if token != "" && candidate.token == token || candidate.id == subscription {
				return candidate
			}
		}
		if s.isShared {
			return nil // its request is over, and no other client has a use for it
		}
		return s.streams[standingStream]
	}
	if len(s.inFlight) > 0 {
		return s.inFlight[len(s.inFlight)-1]
	}
	standing := s.streams[standingStream]
	if standing == nil && !s.isShared && len(s.backlog) < maxBacklog { // the next stream may be another client's
		s.backlog = append(s.backlog, line)
	}
	return standing
}

// removeInFlight must be called with the lock held.
func (s *httpSession) removeInFlight(gone *stream) {
	s.inFlight = slices.DeleteFunc(s.inFlight, func(other *stream) bool { return other == gone })
}

// openStream returns a new stream, and the backlog for it to start with. The stream is nil if its id is in use.
func (s *httpSession) openStream(known names) (*stream, [][]byte) {
	id := known.id
	s.lock.Lock()
	defer s.lock.Unlock()
	if s.streams[id] != nil {
		return nil, nil
	}
	opened := &stream{names: known, events: make(chan event), closed: make(chan struct{})}
	s.streams[id] = opened
	if id != standingStream {
		s.inFlight = append(s.inFlight, opened)
	}
	s.idle.Stop()
	backlog := s.backlog
	s.backlog = nil
	return opened, backlog
}

func (s *httpSession) closeStream(own *stream) {
	close(own.closed)
	s.lock.Lock()
	defer s.lock.Unlock()
	// Under the older revisions a client that goes away may still want its call made.
	if s.isShared && slices.Contains(s.inFlight, own) {
		go s.FromClient(jsonrpc.Cancellation(own.id).Raw)
	}
	s.removeInFlight(own)
	delete(s.streams, own.id)
	if len(s.streams) == 0 {
		s.idle.Reset(idleLimit)
	}
}

// take passes on a message that awaits no reply. In a shared session a cancellation could mean another client's
// request, so only a stream that is closed cancels.
func (s *httpSession) take(m jsonrpc.Message) {
	if !s.isShared || m.Method != "notifications/cancelled" {
		s.FromClient(m.Raw)
	}
}

// serveStream passes a request on, and writes what comes back up to its reply.
// The standing stream has no request, and lasts as long as the session.
func (s *httpSession) serveStream(w http.ResponseWriter, r *http.Request, request jsonrpc.Message) {
	known := namesOf(request)
	if s.isShared {
		request, known = rename(request, fmt.Sprintf(`"vet-%d"`, s.lastName.Add(1)))
	}
	own, backlog := s.openStream(known)
	if own == nil {
		http.Error(w, "that id or stream is in use", http.StatusConflict)
		return
	}
	defer s.closeStream(own)
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("Cache-Control", "no-store")
	if own.id != standingStream {
		go s.FromClient(request.Raw)
	}
	var statusDue <-chan time.Time // nil once the status is sent
	if declaresModern(r, request) {
		statusDue = time.After(statusWait)
	} else if writeEvents(w, backlog...) != nil {
		return
	}
	s.forward(w, r, own, statusDue)
}

// forward writes a stream's events, up to its last.
func (s *httpSession) forward(w http.ResponseWriter, r *http.Request, own *stream, statusDue <-chan time.Time) {
	sessionEnded := s.Done()
	var giveUp <-chan time.Time
	for {
		select {
		case <-statusDue:
			statusDue = nil
			if writeEvents(w) != nil {
				return
			}
		case e := <-own.events:
			if statusDue != nil && e.isLast && writeIfStatus(w, e.line) {
				return
			}
			statusDue = nil
			if writeEvents(w, e.line) != nil || e.isLast {
				return
			}
		case <-sessionEnded:
			if own.id == standingStream {
				return
			}
			sessionEnded = nil
			giveUp = time.After(lastReplyWait)
		case <-giveUp:
			return
		case <-r.Context().Done():
			return
		}
	}
}

// writeEvents sends each line as a server-sent event. With no lines, it still sends the headers.
func writeEvents(w http.ResponseWriter, lines ...[]byte) error {
	control := http.NewResponseController(w)
	_ = control.SetWriteDeadline(time.Now().Add(writeLimit))
	for _, line := range lines {
		fmt.Fprintf(w, "event: message\ndata: %s\n", line)
	}
	return control.Flush()
}
