// Package client is a Desk whose registry is a service.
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
	"os"
	"strings"
	"sync"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"vet.invalid/vet/internal/files/textfile"
	"vet.invalid/vet/internal/network/outbound"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/service/internal/desk"
)

// Client calls one service.
type Client struct {
	Base      *url.URL
	transport http.RoundTripper
	tokenFile string

	lock     sync.Mutex
	jobToken string
	fetched  time.Time
}

// New returns a client that reaches the service as the machine is set up to.
func New(address string, tokenFile string, outside outbound.Settings) (*Client, error) {
	base, err := url.Parse(strings.TrimSuffix(address, "/"))
	if err != nil || base.Host == "" || base.Path != "" || base.User != nil {
		return nil, errors.New("a service is named by a scheme and a host, as in https://vet.example.com")
	} else if base.Scheme == "http" && base.Hostname() != "localhost" && !net.ParseIP(base.Hostname()).IsLoopback() {
		return nil, errors.New("beyond loopback, a service must be reached by https")
	}
	transport := &http.Transport{
		Proxy: func(r *http.Request) (*url.URL, error) { return outside.Proxy(r.URL) }, TLSClientConfig: outside.TLS(""), ForceAttemptHTTP2: true,
		DialContext: (&net.Dialer{Timeout: 15 * time.Second}).DialContext, TLSHandshakeTimeout: 15 * time.Second,
	}
	return &Client{Base: base, transport: transport, tokenFile: tokenFile}, nil
}

func (c *Client) token(ctx context.Context) (string, error) {
	switch token, minter := os.Getenv("VET_TOKEN"), os.Getenv("ACTIONS_ID_TOKEN_REQUEST_URL"); {
	case token == "" && c.tokenFile != "":
		text, err := textfile.Read(c.tokenFile)
		return strings.TrimSpace(string(text)), err
	case token == "" && minter != "":
		return c.actionsToken(ctx, minter)
	default:
		return strings.TrimSpace(token), nil
	}
}

// actionsToken asks GitHub Actions for the job's identity, again and again: a token lasts five minutes, and a vetting may take longer.
func (c *Client) actionsToken(ctx context.Context, minter string) (string, error) {
	c.lock.Lock()
	defer c.lock.Unlock()
	if time.Since(c.fetched) < 2*time.Minute {
		return c.jobToken, nil
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, minter+"&audience="+url.QueryEscape(c.Base.String()), nil)
	if err != nil {
		return "", err
	}
	request.Header.Set("Authorization", "Bearer "+os.Getenv("ACTIONS_ID_TOKEN_REQUEST_TOKEN"))
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		return "", fmt.Errorf("get the job's identity: %w", err)
	}
	defer response.Body.Close()
	var minted struct{ Value string }
	if json.NewDecoder(response.Body).Decode(&minted) != nil || minted.Value == "" {
		return "", errors.New("get the job's identity: GitHub answered " + response.Status)
	}
	c.jobToken, c.fetched = minted.Value, time.Now()
	return c.jobToken, nil
}

// errAway is wrapped by an error that may pass by itself.
var errAway = errors.New("the service cannot be reached")

// notFound keeps the service's own words.
type notFound string

func (n notFound) Error() string      { return string(n) }
func (notFound) Is(target error) bool { return target == registry.ErrNotFound }

// call sends a reader as it is and anything else as JSON, and takes the reply likewise.
func (c *Client) call(ctx context.Context, method, path string, body, reply any) error {
	content, isStream := body.(io.Reader)
	if text, _ := json.Marshal(body); !isStream && body != nil {
		content = bytes.NewReader(text)
	}
	request, requestErr := http.NewRequestWithContext(ctx, method, c.Base.String()+desk.API+path, content)
	token, err := c.token(ctx)
	if err = cmp.Or(requestErr, err); err != nil {
		return err
	} else if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := c.transport.RoundTrip(request) // which follows no redirect
	if err != nil {
		return cmp.Or(ctx.Err(), fmt.Errorf("%w at %s: %w", errAway, c.Base, err))
	}
	defer response.Body.Close()
	switch out, wantsStream := reply.(io.Writer); {
	case response.StatusCode == http.StatusTooManyRequests && !isStream:
		time.Sleep(time.Second)
		return c.call(ctx, method, path, body, reply)
	case response.StatusCode/100 != 2:
		return c.problemOf(response)
	case wantsStream:
		_, err = io.Copy(out, response.Body)
	case reply != nil:
		err = json.NewDecoder(response.Body).Decode(reply)
	}
	if err != nil {
		return cmp.Or(ctx.Err(), fmt.Errorf("%w: its reply was cut off, or is not vet's: %w", errAway, err))
	}
	return nil
}

func (c *Client) problemOf(response *http.Response) error {
	var problem desk.Problem
	_ = json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&problem) // a proxy's error is not JSON
	switch status := response.StatusCode; {
	case status >= http.StatusBadGateway:
		return fmt.Errorf("%w at %s: %s", errAway, c.Base, cmp.Or(problem.Error, response.Status))
	case problem.Error == "":
		return fmt.Errorf("%s answered %s\n  next: check that it is the address of vet serve", c.Base, response.Status)
	case status == http.StatusUnauthorized:
		return errors.New(problem.Error + "\n  next: set VET_TOKEN; an admin makes one with vet token create")
	case status == http.StatusForbidden || status == http.StatusConflict:
		return registry.NewRefusal(problem.Error)
	case status == http.StatusNotFound:
		return notFound(problem.Error)
	}
	return errors.New(problem.Error)
}

// Resolve implements authn.Keychain, for pulling from the service.
func (c *Client) Resolve(target authn.Resource) (authn.Authenticator, error) {
	token, err := c.token(context.Background())
	if token == "" || target.RegistryStr() != c.Base.Host {
		return authn.Anonymous, err
	}
	return &authn.Basic{Username: "vet", Password: token}, err
}

// Mirror returns this machine's copy of the service's approvals.
func (c *Client) Mirror(home string, keys []string, maxAge time.Duration) (*registry.Mirror, error) {
	return registry.OpenMirror(home, c.Base.Host+"/"+registry.ServedRepository, keys, maxAge, remote.WithAuthFromKeychain(c), remote.WithTransport(c.transport))
}
