package transport

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"sync"

	"vet.invalid/vet/gateway/internal/jsonrpc"
	"vet.invalid/vet/gateway/internal/session"
	"vet.invalid/vet/internal/mcp/mcpwire"
)

const (
	sessionHeader      = "Mcp-Session-Id"
	maxSessionsForUser = 32
)

// ListenerConfig says what a Listener serves, and to whom.
type ListenerConfig struct {
	// Identify returns who sent a request. If it cannot tell, it answers the request itself.
	Identify func(http.ResponseWriter, *http.Request) (caller Caller, isKnown bool)
	// NameAt returns what is served at a path, if anything is.
	NameAt func(path string) (name string, isServed bool)
	// Admit verifies the approval of a server, and prepares it for a caller.
	Admit func(name string, caller Caller) (Open, error)
	// IsRefusal tells an error that says that a server may not run from one that says that it could not.
	IsRefusal func(error) bool
	// Failed is told why a session ended, unless all was well.
	Failed func(error)
}

// Listener serves sessions over streamable HTTP.
type Listener struct {
	config ListenerConfig
	done   <-chan struct{}

	lock     sync.Mutex
	sessions map[sessionKey]*httpSession
	running  sync.WaitGroup
	opening  sync.Map // a *sync.Mutex for each user
}

// sessionKey names a session. Its id is empty in the revision with no sessions, where each user has one for a server.
type sessionKey struct {
	user, name, id string
	// standing is the caller's name and groups. Once those change, the session that went by them is not found.
	standing string
}

// NewListener returns a listener whose sessions are to end with ctx.
func NewListener(ctx context.Context, config ListenerConfig) *Listener {
	return &Listener{config: config, done: ctx.Done(), sessions: map[sessionKey]*httpSession{}}
}

// Wait returns once the listener's context has ended and its sessions are gone.
func (l *Listener) Wait() {
	<-l.done
	l.running.Wait()
}

func (l *Listener) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if isForeignPage(r.Header.Get("Origin")) {
		http.Error(w, "requests from web pages are refused", http.StatusForbidden)
		return
	}
	caller, isKnown := l.config.Identify(w, r)
	if !isKnown {
		return
	}
	name, isServed := l.config.NameAt(r.URL.Path)
	standing := fmt.Sprintf("%q %q", caller.Name, caller.Groups)
	key := sessionKey{user: caller.ID, name: name, id: r.Header.Get(sessionHeader), standing: standing}
	s := l.find(key)
	namesSession := key.id != ""
	switch {
	case !isServed, namesSession && s == nil:
		http.Error(w, "there is no such server or session", http.StatusNotFound)
	case r.Method == http.MethodPost:
		l.post(w, r, caller, key, s)
	case r.Method == http.MethodGet && namesSession:
		s.serveStream(w, r, jsonrpc.Message{})
	case r.Method == http.MethodDelete && namesSession:
		s.End(session.ErrClientLeft)
	default:
		http.Error(w, "start a session with a POST", http.StatusMethodNotAllowed)
	}
}

var localHosts = []string{"localhost", "127.0.0.1", "::1"}

// isForeignPage reports whether a request comes from a web page that is not served from the user's own machine.
func isForeignPage(origin string) bool {
	if origin == "" {
		return false
	}
	page, err := url.Parse(origin)
	return err != nil || !slices.Contains(localHosts, page.Hostname())
}

// post takes one message. s is the session that key names, or nil if there is none yet.
func (l *Listener) post(w http.ResponseWriter, r *http.Request, caller Caller, key sessionKey, s *httpSession) {
	m, isRead := readMessage(w, r)
	if !isRead {
		return
	}
	isModern := declaresModern(r, m)
	if isModern && refuseMalformedModern(w, m) {
		return
	}
	if key.id == "" && needsSessionHeader(m, s != nil) {
		refuseMessage(w, m.ID, errors.New("it has no "+sessionHeader))
		return
	}
	if key.id == "" && m.Method == "initialize" {
		key.id = rand.Text()
		s = nil
	}
	if s == nil {
		var err error
		if s, err = l.open(caller, key); err != nil {
			writeJSON(w, l.statusOf(err), jsonrpc.Errorf(m.ID, jsonrpc.InternalError, "%v", err))
			return
		}
	}
	if key.id != "" {
		w.Header().Set(sessionHeader, key.id)
	}
	switch {
	case isModern && refuseOtherHeaders(w, r, m, s):
	case m.IsRequest():
		s.serveStream(w, r, m)
	default:
		s.take(m)
		w.WriteHeader(http.StatusAccepted)
	}
}

// readMessage returns the message that is posted, or else answers with what is wrong with it.
func readMessage(w http.ResponseWriter, r *http.Request) (m jsonrpc.Message, isRead bool) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, mcpwire.MaxMessageBytes))
	if errors.Is(err, os.ErrDeadlineExceeded) {
		http.Error(w, "the message did not arrive", http.StatusRequestTimeout)
		return m, false
	}
	if err != nil {
		http.Error(w, "the message is too large", http.StatusRequestEntityTooLarge)
		return m, false
	}
	m, err = jsonrpc.Parse(bytes.TrimSpace(body))
	if err != nil {
		refuseMessage(w, jsonrpc.CanonicalID(mcpwire.Envelope(body)["id"]), err)
		return m, false
	}
	return m, true
}

// needsSessionHeader reports whether a message must name its session. In the revision with no
// sessions, a notification need not say which revision it is of, once a request has opened the user's session.
func needsSessionHeader(m jsonrpc.Message, hasUnnamedSession bool) bool {
	switch {
	case m.Method == "initialize":
		return false
	case jsonrpc.IsModern(m.Fields.Object("params")):
		return false
	default:
		return !hasUnnamedSession || m.ID != ""
	}
}

func (l *Listener) statusOf(err error) int {
	if l.config.IsRefusal(err) {
		return http.StatusForbidden
	}
	return http.StatusServiceUnavailable
}

func refuseMessage(w http.ResponseWriter, id string, reason error) {
	reply := jsonrpc.Errorf(id, jsonrpc.InvalidRequest, "the message was refused: %v", reason)
	writeJSON(w, http.StatusBadRequest, reply)
}

func writeJSON(w http.ResponseWriter, status int, m jsonrpc.Message) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(m.Raw)
}

func (l *Listener) find(key sessionKey) *httpSession {
	l.lock.Lock()
	defer l.lock.Unlock()
	return l.sessions[key]
}

// open starts the session for key, unless another request has done so meanwhile.
func (l *Listener) open(caller Caller, key sessionKey) (*httpSession, error) {
	// To start one is slow, so it is done under a lock that is only the user's own.
	turn, _ := l.opening.LoadOrStore(key.user, &sync.Mutex{})
	turn.(*sync.Mutex).Lock()
	defer turn.(*sync.Mutex).Unlock()
	if s := l.find(key); s != nil {
		return s, nil
	}
	if l.countSessions(key.user) >= maxSessionsForUser {
		return nil, errors.New("this user has too many sessions; end some with DELETE")
	}
	open, err := l.config.Admit(key.name, caller)
	if err != nil {
		return nil, err
	}
	s, err := newHTTPSession(open, key.id == "")
	if err != nil {
		return nil, err
	}
	l.lock.Lock()
	defer l.lock.Unlock()
	l.sessions[key] = s
	l.running.Go(func() { l.removeOnceEnded(key, s) })
	return s, nil
}

func (l *Listener) countSessions(user string) int {
	l.lock.Lock()
	defer l.lock.Unlock()
	count := 0
	for key := range l.sessions {
		if key.user == user {
			count++
		}
	}
	return count
}

func (l *Listener) removeOnceEnded(key sessionKey, s *httpSession) {
	<-s.Done()
	l.lock.Lock()
	delete(l.sessions, key)
	l.lock.Unlock()
	if err := s.Wait(); err != nil {
		l.config.Failed(err)
	}
}
