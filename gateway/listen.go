package gateway

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"vet.invalid/vet/internal/mcp/mcpwire"
	"vet.invalid/vet/registry"
)

const (
	sessionHeader      = "Mcp-Session-Id"
	maxSessionsForUser = 32
	idleLimit          = 30 * time.Minute
)

// Listener serves approved servers over streamable HTTP, with a sandbox for each session.
type Listener struct {
	gateway *Gateway
	life    context.Context //nolint:containedctx // sessions outlive the requests that open them
	names   []string
	users   map[[sha256.Size]byte]string

	lock     sync.Mutex
	sessions map[sessionKey]*streams
	running  sync.WaitGroup
}

// sessionKey has no id in the revision without sessions, where each user has one.
type sessionKey struct{ user, name, id string }

// NewListener serves each of some names at /mcp/NAME, and the first at /mcp too. tokens maps each bearer token to its user.
func (g *Gateway) NewListener(ctx context.Context, names []string, tokens map[string]string) (*Listener, error) {
	l := &Listener{gateway: g, life: ctx, names: names, users: map[[sha256.Size]byte]string{}, sessions: map[sessionKey]*streams{}}
	for token, user := range tokens {
		l.users[sha256.Sum256([]byte(token))] = user // so that the time of a lookup says nothing of a token
	}
	for _, name := range names {
		if _, err := g.Approvals.Admit(ctx, name); err != nil {
			return nil, err
		}
	}
	return l, nil
}

// Wait returns once the listener's context has ended and its sandboxes are gone.
func (l *Listener) Wait() {
	<-l.life.Done()
	l.running.Wait()
}

func (l *Listener) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	token, _ := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	key := sessionKey{l.users[sha256.Sum256([]byte(token))], strings.TrimPrefix(r.URL.Path, "/mcp/"), r.Header.Get(sessionHeader)}
	if r.URL.Path == "/mcp" {
		key.name = l.names[0]
	}
	l.lock.Lock()
	s := l.sessions[key]
	l.lock.Unlock()
	switch {
	case isForeignPage(r.Header.Get("Origin")):
		http.Error(w, "requests from web pages are refused", http.StatusForbidden)
	case key.user == "":
		w.Header().Set("WWW-Authenticate", "Bearer")
		http.Error(w, "a bearer token is required", http.StatusUnauthorized)
	case !slices.Contains(l.names, key.name) || key.id != "" && s == nil:
		http.Error(w, "there is no such server or session", http.StatusNotFound)
	case r.Method == http.MethodPost:
		l.post(w, r, key, s)
	case r.Method == http.MethodGet && key.id != "":
		s.stream(w, r, "", nil)
	case r.Method == http.MethodDelete && key.id != "":
		s.end(errClientLeft)
	default:
		http.Error(w, "start a session with a POST", http.StatusMethodNotAllowed)
	}
}

// isForeignPage tells a web page that is not served from the user's own machine.
func isForeignPage(origin string) bool {
	page, err := url.Parse(origin)
	return origin != "" && (err != nil || !slices.Contains([]string{"localhost", "127.0.0.1", "::1"}, page.Hostname()))
}

func (l *Listener) post(w http.ResponseWriter, r *http.Request, key sessionKey, s *streams) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, mcpwire.MaxMessageBytes))
	if err != nil {
		http.Error(w, "the message is too large", http.StatusRequestEntityTooLarge)
		return
	}
	body = bytes.TrimSpace(body)
	m, err := readMessage(body)
	modern := m.fields.inner("params").inner("_meta")["io.modelcontextprotocol/protocolVersion"] != nil
	if err == nil && key.id == "" && m.method != "initialize" && !modern && (s == nil || m.id != "") {
		err = errors.New("it has no " + sessionHeader)
	}
	if err != nil {
		writeJSON(w, http.StatusBadRequest, refusal(m.id, invalidRequest, "the message was refused: %v", err))
		return
	}
	if key.id == "" && m.method == "initialize" {
		key.id, s = rand.Text(), nil
	}
	if s == nil {
		if s, err = l.open(key); err != nil {
			status := http.StatusServiceUnavailable
			if refused := (*registry.Refusal)(nil); errors.As(err, &refused) {
				status = http.StatusForbidden
			}
			writeJSON(w, status, refusal(m.id, internalError, "%v", err))
			return
		}
	}
	if key.id != "" {
		w.Header().Set(sessionHeader, key.id)
	}
	if m.id == "" || m.method == "" {
		s.fromClient(body)
		w.WriteHeader(http.StatusAccepted)
		return
	}
	s.stream(w, r, m.id, body)
}

func writeJSON(w http.ResponseWriter, status int, m message) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(m.raw)
}

func (l *Listener) open(key sessionKey) (*streams, error) {
	admitted, err := l.gateway.admit(l.life, key.name, key.user)
	if err != nil {
		return nil, err
	}
	l.lock.Lock()
	defer l.lock.Unlock()
	if s := l.sessions[key]; s != nil {
		return s, nil
	}
	open := 0
	for other := range l.sessions {
		if other.user == key.user {
			open++
		}
	}
	if open >= maxSessionsForUser {
		return nil, errors.New("this user has too many sessions; end some with DELETE")
	}
	s := &streams{listening: map[string]*stream{}}
	if s.session, err = admitted.open(l.life, s.deliver); err != nil {
		return nil, err
	}
	s.idle = time.AfterFunc(idleLimit, func() { s.end(errClientLeft) })
	l.sessions[key] = s
	l.running.Go(func() {
		<-s.life.Done()
		l.lock.Lock()
		delete(l.sessions, key)
		l.lock.Unlock()
		if err := s.wait(); err != nil {
			l.gateway.audit.say("%v", err)
		}
	})
	return s, nil
}
