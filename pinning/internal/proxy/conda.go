package proxy

import (
	"context"
	"net/http"
	"net/url"
	"os"
)

// Conda is a conda channel. It is no Registry: vet fetches from it by itself, so no sandbox reaches it.
type Conda struct {
	upstream *upstream
	channel  *url.URL
}

// NewConda reaches the channel at an address through the host's proxy, with the host's login for it.
func NewConda(address string) (*Conda, error) {
	u, err := newUpstream("", os.Getenv("REQUESTS_CA_BUNDLE"))
	if err != nil {
		return nil, err
	}
	channel, err := u.addRegistry(address)
	if err != nil {
		return nil, err
	}
	return &Conda{upstream: u, channel: channel}, nil
}

// Fetch asks for a file of the channel, such as noarch/repodata.json.
func (c *Conda) Fetch(ctx context.Context, path string) (*http.Response, error) {
	return c.upstream.get(ctx, joinURL(c.channel, path), nil)
}
