package proxy

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"strings"
)

var (
	goModule   = regexp.MustCompile(`^/[\w!.~/+-]+/(@latest|@v/(list|[\w!.+~-]+\.(info|mod|zip)))$`)
	goChecksum = regexp.MustCompile(`^/sumdb/sum\.golang\.org(/(?:supported|latest|lookup/[\w!.~/+@-]+|tile/[\w./]+))$`)
)

// Go is the host's list of module proxies, and the checksum database.
type Go struct {
	upstream *upstream
	proxies  []*url.URL
}

// NewGo takes the host's GOPROXY. Its "direct" is dropped, as that would reach any host.
func NewGo(goproxy string) (*Go, error) {
	u, err := newUpstream("")
	if err != nil {
		return nil, err
	}
	g := &Go{upstream: u}
	for _, address := range strings.FieldsFunc(goproxy, func(r rune) bool { return r == ',' || r == '|' }) {
		if strings.HasPrefix(address, "http") {
			proxy, err := u.registry(address)
			if err != nil {
				return nil, err
			}
			g.proxies = append(g.proxies, proxy)
		}
	}
	return g, nil
}

// Get implements Registry.
func (g *Go) Get(ctx context.Context, path string, _ http.Header) (*http.Response, error) {
	var addresses []string
	for _, proxy := range g.proxies {
		addresses = append(addresses, join(proxy, path))
	}
	switch checksum := goChecksum.FindStringSubmatch(path); {
	case checksum != nil && checksum[1] == "/supported":
		return reply(http.StatusOK, "text/plain", ""), nil
	case checksum != nil:
		addresses = append(addresses, "https://sum.golang.org"+checksum[1])
	case !goModule.MatchString(path):
		return nil, ErrDenied
	}
	for i, address := range addresses {
		response, err := g.upstream.get(ctx, address, nil)
		if err != nil || response.StatusCode == http.StatusOK || i == len(addresses)-1 {
			return response, err
		}
		_ = response.Body.Close()
	}
	return nil, errors.New("the host's GOPROXY names no module proxy")
}
