package backend

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"

	"vet.invalid/vet/dynamic"
	"vet.invalid/vet/gateway/internal/egress"
	"vet.invalid/vet/gateway/internal/session"
	"vet.invalid/vet/internal/mcp/mcpwire"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/internal/text/safetext"
)

const (
	// shutdownGrace is how long a server gets to save its state. One that may no longer run gets none.
	shutdownGrace = time.Second
	// stderrLines is how much of its standard error is quoted when a server ends by itself.
	stderrLines = 8
)

// Sandboxed is a server that runs on this machine, in a new sandbox for each connection.
type Sandboxed struct {
	Name    string
	Sandbox *dynamic.Sandbox
	Spec    sandbox.Spec
	// URL is where the server listens inside its sandbox, which it must do within StartLimit.
	// It is empty if the server speaks on its standard streams.
	URL        string
	SchemaOf   func(tool string) []byte
	StartLimit time.Duration
	// Egress configures the sandbox's only way out. Its Decided is not used, since the Monitor is told.
	Egress  egress.Config
	Monitor Monitor
}

// Connect is a session.Connect.
func (s Sandboxed) Connect(ctx context.Context, failed func(id string, reason error)) (session.Conn, error) {
	log := journal{log: s.Monitor.Log, kind: s.Sandbox.Kind}
	// The sandbox outlives the connection by the time that it takes to shut down.
	running, err := s.Sandbox.NewCage(context.WithoutCancel(ctx), s.Spec, log)
	if err != nil {
		return nil, err
	}
	config := s.Egress
	config.Decided = s.Monitor.egressDecided
	proxy := egress.New(running, config)
	stdin, stdout, err := running.Start(guard{Proxy: proxy, monitor: s.Monitor})
	if err != nil {
		running.Close(0)
		return nil, err
	}
	conn := &sandboxConn{name: s.Name, life: ctx, running: running, proxy: proxy, mask: s.Monitor.Mask}
	if s.URL == "" {
		conn.wire = &stdioWire{stdin: stdin, stdout: stdout}
		return conn, nil
	}
	go io.Copy(io.Discard, stdout) //nolint:errcheck // It is read only so that the server never blocks on it.
	to := endpoint{url: s.URL, client: s.loopbackClient(ctx, running), schemaOf: s.SchemaOf}
	conn.wire = newHTTPWire(ctx, to, failed)
	return conn, nil
}

// loopbackClient returns a client that reaches only the sandbox, and waits for the server to start listening.
func (s Sandboxed) loopbackClient(life context.Context, running *dynamic.Cage) *http.Client {
	address, _ := url.Parse(s.URL) // Vetting reached the server at it.
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) {
		began := time.Now()
		for {
			conn, err := running.Dial(address.Host)
			givesUp := ctx.Err() != nil || life.Err() != nil || time.Since(began) > s.StartLimit
			if err == nil || givesUp {
				return conn, err
			}
			time.Sleep(10 * time.Millisecond)
		}
	}
	return &http.Client{Transport: &http.Transport{DialContext: dial}}
}

// runningSandbox is what a connection needs of a *dynamic.Cage once its server has started.
type runningSandbox interface {
	Ended() <-chan struct{}
	Close(grace time.Duration) (ending sandbox.Ending, stderr string)
}

// sandboxConn is a connection to a server in a sandbox.
type sandboxConn struct {
	wire
	name    string
	life    context.Context //nolint:containedctx // it is the connection's own
	running runningSandbox
	proxy   *egress.Proxy
	mask    func(text string) string
}

// Serve destroys the sandbox before it returns.
func (c *sandboxConn) Serve(deliver func(line []byte)) error {
	defer c.proxy.Close()
	readErr := c.readUntilEnd(deliver)
	if c.life.Err() != nil {
		c.shutDown(context.Cause(c.life))
		return nil
	}
	ending, stderr := c.running.Close(shutdownGrace)
	if readErr != nil && readErr != mcpwire.ErrClosed { //nolint:errorlint // A wrapped one says more.
		return fmt.Errorf("%s: %w", c.name, readErr)
	}
	return fmt.Errorf("%s %s%s", c.name, ending, safetext.Quote(c.mask(stderr), stderrLines))
}

// readUntilEnd returns once the connection is stopped, the wire fails or the server is gone.
// It returns the wire's error, if that has failed by then.
func (c *sandboxConn) readUntilEnd(deliver func(line []byte)) error {
	wireFailed := make(chan error, 1)
	go func() { wireFailed <- c.read(deliver) }()
	select {
	case <-c.life.Done():
		return nil
	case err := <-wireFailed:
		return err
	case <-c.running.Ended():
	}
	// The server's last reply may still be in the pipe.
	select {
	case err := <-wireFailed:
		return err
	case <-time.After(shutdownGrace):
		return nil
	}
}

// shutDown destroys the sandbox of a connection that was stopped.
// If something was wrong, the server loses the network first and gets no time to act.
func (c *sandboxConn) shutDown(reason error) {
	if session.IsOrderly(reason) {
		c.running.Close(shutdownGrace)
		return
	}
	c.proxy.Close()
	c.running.Close(0)
}
