package proxy

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"golang.org/x/mod/module"
)

var (
	// goModule matches /example.test/notes/@v/v1.2.3.zip, and the other routes of the module proxy protocol.
	goModule = regexp.MustCompile(`^/[\w!.~/+-]+/(@latest|@v/(list|[\w!.+~-]+\.(info|mod|zip)))$`)
	// goChecksum matches /sumdb/sum.golang.org/lookup/example.test/notes@v1.2.3, and captures from /lookup on.
	goChecksum = regexp.MustCompile(`^/sumdb/sum\.golang\.org(/(?:supported|latest|lookup/[\w!.~/+@-]+|tile/[\w./]+))$`)
)

// Go is the host's list of module proxies, and the checksum database.
type Go struct {
	// Withheld has the modules that no proxy may serve, each with the source that it has instead.
	Withheld map[string]string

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
		if !strings.HasPrefix(address, "http") {
			continue
		}
		proxy, err := u.addRegistry(address)
		if err != nil {
			return nil, err
		}
		g.proxies = append(g.proxies, proxy)
	}
	return g, nil
}

// Get implements Registry. It asks each proxy in turn, until one has the file.
func (g *Go) Get(ctx context.Context, path string, _ http.Header) (*http.Response, error) {
	if path == "/sumdb/sum.golang.org/supported" { // go then asks this proxy for checksums too
		return reply(http.StatusOK, "text/plain", ""), nil
	}
	addresses, err := g.addressesOf(path)
	if err != nil {
		return nil, err
	}
	for i, address := range addresses {
		response, err := g.upstream.get(ctx, address, nil)
		isLast := i == len(addresses)-1
		if err != nil || response.StatusCode == http.StatusOK || isLast {
			return response, err
		}
		_ = response.Body.Close()
	}
	return nil, errors.New("the host's GOPROXY names no module proxy")
}

// addressesOf returns the URLs at which a path may be found, in the order in which to try them.
func (g *Go) addressesOf(path string) ([]string, error) {
	var addresses []string
	for _, proxy := range g.proxies {
		addresses = append(addresses, joinURL(proxy, path))
	}
	if checksum := goChecksum.FindStringSubmatch(path); checksum != nil {
		return append(addresses, "https://sum.golang.org"+checksum[1]), nil
	}
	if !goModule.MatchString(path) {
		return nil, ErrDenied
	}
	escaped, _, _ := strings.Cut(path[1:], "/@")
	if name, _ := module.UnescapePath(escaped); g.Withheld[name] != "" {
		return nil, Withheld(name, g.Withheld[name])
	}
	return addresses, nil
}
