package backend

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"vet.invalid/vet/gateway/internal/egress"
	"vet.invalid/vet/gateway/internal/session"
	"vet.invalid/vet/internal/network/oauth"
)

const maxRedirects = 3

// Remote is a server that someone else hosts.
type Remote struct {
	Name        string
	URL         string
	Header      http.Header         // sent with every request
	Credentials []egress.Credential // that are put into Header
	Rights      egress.Rights
	Outside     egress.Outside
	SignIn      *oauth.Session // may be nil
	SchemaOf    func(tool string) []byte
}

// Connect is a session.Connect.
func (r Remote) Connect(ctx context.Context, failed func(id string, reason error)) (session.Conn, error) {
	transport := egress.Authorise(r.Outside.Transport(r.Rights), r.Credentials)
	if r.SignIn != nil {
		transport = r.SignIn.Transport(transport)
	}
	return r.ConnectBy(ctx, transport, failed), nil
}

// ConnectBy takes a transport that has all that the server asks for, and goes only where it may.
func (r Remote) ConnectBy(ctx context.Context, transport http.RoundTripper, failed func(string, error)) session.Conn {
	client := &http.Client{Transport: transport, CheckRedirect: checkRedirect}
	to := endpoint{url: r.URL, client: client, header: r.Header, schemaOf: r.SchemaOf}
	return remoteConn{httpWire: newHTTPWire(ctx, to, failed), name: r.Name}
}

// checkRedirect keeps the credentials in a request's headers from being led to another host.
func checkRedirect(next *http.Request, before []*http.Request) error {
	first := before[0].URL
	isSameOrigin := next.URL.Host == first.Host && next.URL.Scheme == first.Scheme
	if !isSameOrigin || len(before) > maxRedirects {
		return errors.New("it redirects to another host")
	}
	return nil
}

type remoteConn struct {
	*httpWire
	name string
}

func (c remoteConn) Serve(deliver func(line []byte)) error {
	err := c.read(deliver)
	c.relay.EndSession()
	select {
	case <-c.life.Done():
		return nil // The connection was stopped, so the server is not to blame.
	default:
		return fmt.Errorf("%s: %w", c.name, err)
	}
}
