// Package client does the operations on a registry through a service's HTTP API.
package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"vet.invalid/vet/internal/network/outbound"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/service/internal/operations"
	"vet.invalid/vet/service/internal/wire"
)

const (
	connectTimeout = 15 * time.Second
	rateLimitPause = time.Second
	maxProblemSize = 1 << 20
)

// Client calls one service.
type Client struct {
	base *url.URL
	// transport is used with no http.Client around it, so that no redirect is followed with the token.
	transport http.RoundTripper
	tokens    *tokenSource
}

// New returns a client of the service at address. It connects as outside says, and takes its token from $VET_TOKEN,
// or else from tokenFile, or else from GitHub Actions.
func New(address, tokenFile string, outside outbound.Settings) (*Client, error) {
	base, err := parseAddress(address)
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{
		Proxy:               func(r *http.Request) (*url.URL, error) { return outside.Proxy(r.URL) },
		TLSClientConfig:     outside.TLS(""),
		ForceAttemptHTTP2:   true,
		DialContext:         (&net.Dialer{Timeout: connectTimeout}).DialContext,
		TLSHandshakeTimeout: connectTimeout,
	}
	tokens := &tokenSource{file: tokenFile, audience: base.String(), transport: transport}
	return &Client{base: base, transport: transport, tokens: tokens}, nil
}

// parseAddress reads a service's address, and refuses one to which a token would travel in the clear.
func parseAddress(address string) (*url.URL, error) {
	base, err := url.Parse(strings.TrimSuffix(address, "/"))
	if err != nil || base.Host == "" || base.Path != "" || base.User != nil {
		return nil, errors.New("a service is named by a scheme and a host, as in https://vet.example.com")
	}
	isLoopback := base.Hostname() == "localhost" || net.ParseIP(base.Hostname()).IsLoopback()
	if base.Scheme == "http" && !isLoopback {
		return nil, errors.New("beyond loopback, a service must be reached by https")
	}
	return base, nil
}

// errUnreachable is wrapped by each error that may go away by itself, as while the service restarts.
var errUnreachable = errors.New("the service cannot be reached")

// callJSON makes a call whose reply is JSON, and returns that.
func callJSON[Reply any](ctx context.Context, c *Client, method, path string, body any) (*Reply, error) {
	reply := new(Reply)
	if err := c.call(ctx, method, path, body, reply); err != nil {
		return nil, err
	}
	return reply, nil
}

// download returns the body of the reply to a GET, as it is.
func (c *Client) download(ctx context.Context, path string) ([]byte, error) {
	var content bytes.Buffer
	if err := c.call(ctx, http.MethodGet, path, nil, &content); err != nil {
		return nil, err
	}
	return content.Bytes(), nil
}

// call makes one call of the API. A body that is an io.Reader is sent as it is, and any other as JSON.
// Likewise the reply is copied if reply is an io.Writer, and otherwise decoded into it. Either may be nil.
func (c *Client) call(ctx context.Context, method, path string, body, reply any) error {
	response, err := c.sendWithinRateLimit(ctx, method, path, body)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return c.errorOf(response)
	}
	if err := readReply(response.Body, reply); err != nil {
		return unlessEnded(ctx, fmt.Errorf("%w: its reply was cut off, or is not vet's: %w", errUnreachable, err))
	}
	return nil
}

// sendWithinRateLimit sends a request again for as long as the service answers that there are too many.
// A stream cannot be read twice, so it is sent only once.
func (c *Client) sendWithinRateLimit(ctx context.Context, method, path string, body any) (*http.Response, error) {
	_, isStream := body.(io.Reader)
	for {
		response, err := c.send(ctx, method, path, body)
		if err != nil {
			return nil, err
		}
		if response.StatusCode != http.StatusTooManyRequests || isStream {
			return response, nil
		}
		_ = response.Body.Close()
		time.Sleep(rateLimitPause)
	}
}

func (c *Client) send(ctx context.Context, method, path string, body any) (*http.Response, error) {
	content, err := encodeBody(body)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, method, c.base.String()+wire.Prefix+path, content)
	if err != nil {
		return nil, err
	}
	token, err := c.tokens.token(ctx)
	if err != nil {
		return nil, err
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		return nil, unlessEnded(ctx, fmt.Errorf("%w at %s: %w", errUnreachable, c.base, err))
	}
	return response, nil
}

// unlessEnded returns the context's error if it has ended, and otherwise err. An interruption is not an outage.
func unlessEnded(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

func encodeBody(body any) (io.Reader, error) {
	switch body := body.(type) {
	case nil:
		return nil, nil
	case io.Reader:
		return body, nil
	}
	text, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	return bytes.NewReader(text), nil
}

func readReply(content io.Reader, reply any) error {
	switch reply := reply.(type) {
	case nil:
		return nil
	case io.Writer:
		_, err := io.Copy(reply, content)
		return err
	}
	return json.NewDecoder(content).Decode(reply)
}

// errorOf turns a reply that is not a success into the kind of error that a local registry would have given.
func (c *Client) errorOf(response *http.Response) error {
	var problem wire.Problem
	// An error that comes from a proxy is not JSON, and leaves the problem empty.
	_ = json.NewDecoder(io.LimitReader(response.Body, maxProblemSize)).Decode(&problem)
	if response.StatusCode >= http.StatusBadGateway {
		return fmt.Errorf("%w at %s: %s", errUnreachable, c.base, cmp.Or(problem.Error, response.Status))
	}
	if problem.Error == "" {
		return fmt.Errorf("%s answered %s\n  next: check that it is the address of vet serve", c.base, response.Status)
	}
	switch response.StatusCode {
	case http.StatusUnauthorized:
		return errors.New(problem.Error + "\n  next: set VET_TOKEN; an admin makes one with vet token create")
	case http.StatusForbidden, http.StatusConflict:
		return registry.NewRefusal(problem.Error)
	case http.StatusNotFound:
		return operations.NotFoundf("%s", problem.Error)
	}
	return errors.New(problem.Error)
}
