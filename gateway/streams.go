package gateway

import (
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"
)

const maxBacklog = 64

// streams is a session whose client listens on event streams.
type streams struct {
	*session
	idle *time.Timer

	streamLock sync.Mutex
	listening  map[string]*stream // by the id of the request that each answers; "" is the standing one
	order      []*stream
	backlog    [][]byte // what the server said while no one was listening
}

type stream struct {
	lines  chan event
	closed chan struct{}
}

type event struct {
	line []byte
	last bool
}

// deliver sends a reply on its request's stream, and anything else on the newest: that is the call in flight.
func (s *streams) deliver(line []byte, replyTo string) {
	s.streamLock.Lock()
	to := s.listening[replyTo]
	if replyTo == "" && len(s.order) > 0 {
		to = s.order[len(s.order)-1]
	} else if to == nil && replyTo == "" && len(s.backlog) < maxBacklog {
		s.backlog = append(s.backlog, line)
	}
	if to != nil && replyTo != "" {
		s.order = slices.DeleteFunc(s.order, func(other *stream) bool { return other == to })
	}
	if s.streamLock.Unlock(); to != nil {
		to.offer(event{line, replyTo != ""})
	}
}

// stream passes a request on, and writes what comes back up to its reply. With no id it lasts as long as the session.
func (s *streams) stream(w http.ResponseWriter, r *http.Request, id string, request []byte) {
	own := &stream{make(chan event), make(chan struct{})}
	s.streamLock.Lock()
	taken, backlog := s.listening[id] != nil, s.backlog
	if !taken {
		if s.listening[id], s.backlog = own, nil; id != "" {
			s.order = append(s.order, own)
		}
		s.idle.Stop()
	}
	if s.streamLock.Unlock(); taken {
		http.Error(w, "that id or stream is in use", http.StatusConflict)
		return
	}
	defer s.forget(id, own)
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("Cache-Control", "no-store")
	control := http.NewResponseController(w)
	write := func(lines ...[]byte) bool {
		_ = control.SetWriteDeadline(time.Now().Add(time.Minute)) // a client that stops reading must not hold up its server
		for _, line := range lines {
			fmt.Fprintf(w, "event: message\ndata: %s\n", line)
		}
		return control.Flush() == nil
	}
	if request != nil {
		go s.fromClient(request)
	}
	for ended, going := s.life.Done(), write(backlog...); going; {
		select {
		case e := <-own.lines:
			going = e.line != nil && write(e.line) && !e.last
		case <-r.Context().Done():
			return
		case <-ended:
			// A request is still to be told why.
			defer time.AfterFunc(time.Second, func() { own.offer(event{last: true}) }).Stop()
			ended, going = nil, id != ""
		}
	}
}

func (s *stream) offer(e event) {
	select {
	case s.lines <- e:
	case <-s.closed:
	}
}

func (s *streams) forget(id string, own *stream) {
	close(own.closed)
	s.streamLock.Lock()
	defer s.streamLock.Unlock()
	s.order = slices.DeleteFunc(s.order, func(other *stream) bool { return other == own })
	if delete(s.listening, id); len(s.listening) == 0 {
		s.idle.Reset(idleLimit)
	}
}
