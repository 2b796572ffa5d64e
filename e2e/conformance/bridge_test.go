package conformance

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"vet.invalid/vet/internal/mcp/mcpwire"
)

// The suite speaks only HTTP, and sends no token. This file gives it a URL for each way to reach a server.

// start starts a command, and returns once it listens at an address.
func start(cmd *exec.Cmd, address string) error {
	cmd.Stderr = os.Stderr
	if err := cmd.Start(); err != nil {
		return err
	}
	for range 3000 {
		if conn, err := net.Dial("tcp", address); err == nil {
			return conn.Close()
		}
		time.Sleep(20 * time.Millisecond)
	}
	return errors.New("nothing listens at " + address)
}

func stop(cmd *exec.Cmd) {
	_ = cmd.Process.Kill()
	_ = cmd.Wait()
}

func freeAddress() string {
	server := httptest.NewServer(nil)
	defer server.Close()
	return server.Listener.Addr().String()
}

func relayTo(target *url.URL, edit func(*http.Request)) http.Handler {
	return &httputil.ReverseProxy{FlushInterval: -1, Rewrite: func(r *httputil.ProxyRequest) {
		body, _ := io.ReadAll(r.In.Body) // whole, since the response may start before the last read of it
		r.Out.Body = io.NopCloser(bytes.NewReader(body))
		r.SetURL(target)
		r.Out.Host = r.In.Host
		edit(r.Out)
	}}
}

// throughListener starts vet run --listen, and returns the URL of a relay that adds its token.
func throughListener(name string) (address string, end func(), err error) {
	token := rand.Text()
	tokens := filepath.Join(os.Getenv("VET_HOME"), "tokens")
	if err := os.WriteFile(tokens, []byte("suite "+token+"\n"), 0o600); err != nil {
		return "", nil, err
	}
	own := &url.URL{Scheme: "http", Host: freeAddress()}
	cmd := exec.Command(program, "run", name, "--listen", own.Host, "--tokens", tokens)
	relay := httptest.NewServer(relayTo(own, func(r *http.Request) { r.Header.Set("Authorization", "Bearer "+token) }))
	return relay.URL + "/mcp", func() { stop(cmd) }, start(cmd, own.Host)
}

// bridge serves a stdio program over HTTP: a process for each session, and one for the revision with no sessions.
type bridge struct {
	command []string
	lock    sync.Mutex
	byID    map[string]*piped
}

func overStdio(command ...string) (address string, end func()) {
	b := &bridge{command: command, byID: map[string]*piped{}}
	return httptest.NewServer(b).URL + "/mcp", b.end
}

func (b *bridge) end() {
	b.lock.Lock()
	defer b.lock.Unlock()
	for id, p := range b.byID {
		_ = p.stdin.Close()
		_ = p.cmd.Wait()
		delete(b.byID, id)
	}
}

// piped is one process, and the responses that wait for its lines.
type piped struct {
	cmd     *exec.Cmd
	stdin   io.WriteCloser
	lock    sync.Mutex
	waiting []waiter // the standing stream first, and then the requests, oldest first
}

type waiter struct {
	id    string // empty for the standing stream
	lines chan []byte
}

func (b *bridge) session(id string) (*piped, error) {
	b.lock.Lock()
	defer b.lock.Unlock()
	if b.byID[id] != nil {
		return b.byID[id], nil
	}
	p := &piped{cmd: exec.Command(b.command[0], b.command[1:]...)}
	p.cmd.Stderr = os.Stderr
	p.stdin, _ = p.cmd.StdinPipe() // neither fails before the start
	stdout, _ := p.cmd.StdoutPipe()
	if err := p.cmd.Start(); err != nil {
		return nil, err
	}
	go p.route(bufio.NewReader(stdout))
	b.byID[id] = p
	return p, nil
}

func replyID(line []byte) string {
	if fields := mcpwire.AsObject(line); !fields.Has("method") {
		return string(fields["id"])
	}
	return ""
}

// route gives a reply to its request, and any other line to the newest stream.
func (p *piped) route(stdout *bufio.Reader) {
	for {
		line, err := stdout.ReadBytes('\n')
		if err != nil {
			return
		}
		p.lock.Lock()
		for _, w := range slices.Backward(p.waiting) {
			if id := replyID(line); id == "" || id == w.id {
				w.lines <- line
				break
			}
		}
		p.lock.Unlock()
	}
}

// await returns a stream's lines, and the function that ends the waiting.
func (p *piped) await(id string) (<-chan []byte, func()) {
	own := waiter{id: id, lines: make(chan []byte, 1000)}
	p.lock.Lock()
	defer p.lock.Unlock()
	at := len(p.waiting)
	if id == "" {
		at = 0
	}
	p.waiting = slices.Insert(p.waiting, at, own)
	return own.lines, func() {
		p.lock.Lock()
		defer p.lock.Unlock()
		p.waiting = slices.DeleteFunc(p.waiting, func(other waiter) bool { return other == own })
	}
}

func (b *bridge) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	message := mcpwire.AsObject(body)
	session := r.Header.Get("Mcp-Session-Id")
	if message.Text("method") == "initialize" {
		session = rand.Text()
		w.Header().Set("Mcp-Session-Id", session)
	}
	p, err := b.session(cmp.Or(session, "none"))
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	line := append(bytes.ReplaceAll(body, []byte("\n"), nil), '\n')
	switch {
	case r.Method == http.MethodDelete:
		_ = p.stdin.Close()
	case r.Method == http.MethodGet:
		p.stream(w, r, "", nil)
	case message.Has("id") && message.Has("method"):
		p.stream(w, r, string(message["id"]), line)
	default:
		_, _ = p.stdin.Write(line)
		w.WriteHeader(http.StatusAccepted)
	}
}

// stream sends a request, if there is one, and writes what comes back up to its reply.
func (p *piped) stream(w http.ResponseWriter, r *http.Request, id string, request []byte) {
	lines, done := p.await(id)
	defer done()
	_, _ = p.stdin.Write(request)
	w.Header().Set("Content-Type", "text/event-stream")
	for {
		_ = http.NewResponseController(w).Flush()
		select {
		case line := <-lines:
			fmt.Fprintf(w, "event: message\ndata: %s\n", line)
			if replyID(line) != "" {
				return
			}
		case <-r.Context().Done():
			return
		}
	}
}
