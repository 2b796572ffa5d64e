package gateway

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"vet.invalid/vet/dynamic"
	"vet.invalid/vet/gateway/internal/egress"
	"vet.invalid/vet/internal/mcp/mcpwire"
	"vet.invalid/vet/internal/text/safetext"
)

// shutdownGrace is how long a server gets to save its state. One that was refused gets none.
const shutdownGrace = time.Second

// backend is a connection to the server: in a sandbox of its own, or remote.
type backend struct {
	send    func(m message) error
	stop    context.CancelFunc
	readyAt atomic.Pointer[time.Time] // for calls, if it may still be learning its roots
}

// start connects a backend. It calls ended if the server goes away before it is stopped.
func (c *session) start(b *backend, ended func(reason error)) error {
	life, stop := context.WithCancel(c.life)
	if b.stop = stop; c.isRemote() {
		serve := c.overHTTP(life, b, c.remoteClient(), c.remoteHeaders())
		c.workers.Go(func() {
			if err := serve(); life.Err() == nil {
				ended(fmt.Errorf("%s: %w", c.Name, err))
			}
		})
		return nil
	}
	// The sandbox outlives the session by the time that it takes to shut down.
	cage, err := c.cages.NewCage(context.WithoutCancel(life), c.spec, c)
	if err != nil {
		return err
	}
	proxy := egress.New(cage, egress.Config{Rights: egress.Rights(c.Permissions), Outside: egress.Outside{Settings: c.Outside}, Credentials: c.secrets.proxied, Authority: c.authority, Decided: c.decided})
	stdin, stdout, err := cage.Start(guard{c, proxy})
	if err != nil {
		cage.Close(0)
		return err
	}
	serve := c.overStdio(b, stdin, stdout)
	if c.Launch.Transport != "" {
		go io.Copy(io.Discard, stdout) //nolint:errcheck // only so that it never blocks
		serve = c.overHTTP(life, b, c.loopbackClient(cage), nil)
	}
	served := make(chan error, 1)
	go func() { served <- serve() }()
	c.workers.Go(func() {
		defer stop()
		if err := c.supervise(life, cage, proxy, served); err != nil {
			ended(err)
		}
	})
	return nil
}

// supervise destroys a sandbox when its time comes. It returns an error if that was the server's doing.
func (c *session) supervise(life context.Context, cage *dynamic.Cage, proxy *egress.Proxy, served <-chan error) error {
	defer proxy.Close()
	var cause error
	select {
	case <-life.Done():
	case cause = <-served:
	case <-cage.Ended():
		select { // its last answer may still be in the pipe
		case cause = <-served:
		case <-time.After(shutdownGrace):
		}
	}
	grace, asked := shutdownGrace, life.Err() != nil
	if reason := context.Cause(life); asked && !errors.Is(reason, errClientLeft) && !errors.Is(reason, context.Canceled) {
		grace = 0
		proxy.Close()
	}
	ending, lastWords := cage.Close(grace)
	switch {
	case asked:
		return nil
	case cause != nil && cause != mcpwire.ErrClosed: //nolint:errorlint // a wrapped one says more
		return fmt.Errorf("%s: %w", c.Name, cause)
	}
	return fmt.Errorf("%s %s%s", c.Name, ending, safetext.Quote(c.secrets.mask(lastWords), 8))
}

func (c *session) overStdio(b *backend, stdin io.Writer, stdout io.Reader) (serve func() error) {
	var writing sync.Mutex
	b.send = func(m message) error {
		writing.Lock()
		defer writing.Unlock()
		_, err := stdin.Write(m.line())
		return err
	}
	return func() error {
		return mcpwire.NewStdio(nil, stdout).Serve(func(line []byte) { c.fromServer(b, line) })
	}
}

func (c *session) overHTTP(life context.Context, b *backend, client *http.Client, header http.Header) (serve func() error) {
	transport := mcpwire.NewHTTP(life, client, c.Launch.Transport, header)
	b.send = func(m message) error {
		if m.method == "" || m.id == "" || m.method == "initialize" {
			return transport.Relay(life, m.raw)
		}
		// A server may hold back even its headers until the call is done.
		go func() {
			if err := transport.Relay(life, m.raw); err != nil {
				c.fail(m.id, err)
			}
		}()
		return nil
	}
	return func() error { return transport.Serve(func(line []byte) { c.fromServer(b, line) }) }
}

// loopbackClient reaches only the sandbox, and waits for the server to start listening.
func (c *session) loopbackClient(cage *dynamic.Cage) *http.Client {
	address, _ := url.Parse(c.Launch.Transport)
	return &http.Client{Transport: &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		for began := time.Now(); ; time.Sleep(10 * time.Millisecond) {
			if conn, err := cage.Dial(address.Host); err == nil || ctx.Err() != nil || c.life.Err() != nil || time.Since(began) > c.Policy.Limits.Start.Duration() {
				return conn, err
			}
		}
	}}}
}

func (c *session) remoteClient() *http.Client {
	return &http.Client{Transport: egress.Outside{Settings: c.Outside}.Transport(egress.Rights(c.Permissions)), CheckRedirect: func(next *http.Request, before []*http.Request) error {
		if first := before[0].URL; next.URL.Host != first.Host || next.URL.Scheme != first.Scheme || len(before) > 3 {
			return errors.New("it redirects to another host")
		}
		return nil
	}}
}

func (c *session) remoteHeaders() http.Header {
	header := http.Header{}
	for name, value := range c.Launch.Headers {
		for variable, actual := range c.secrets.real {
			value = strings.ReplaceAll(value, "${"+variable+"}", actual)
		}
		header.Set(name, value)
	}
	return header
}
