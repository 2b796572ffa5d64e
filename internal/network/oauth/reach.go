package oauth

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"vet.invalid/vet/internal/network/confine"
	"vet.invalid/vet/internal/network/site"
	"vet.invalid/vet/internal/text/safetext"
)

// This file bounds where a server's metadata can send vet. It could otherwise name a machine of the company's.

const requestLimit = 30 * time.Second

// typedHosts are the hosts that the user has named. Only those may be at an address that is not public.
type typedHosts []string

func hostsOf(addresses ...string) typedHosts {
	var hosts typedHosts
	for _, address := range addresses {
		if parsed, err := url.Parse(address); err == nil && parsed.Host != "" {
			hosts = append(hosts, plainHost(parsed.Hostname()))
		}
	}
	return hosts
}

// plainHost gives this machine's usual addresses one name.
func plainHost(host string) string {
	if host == "127.0.0.1" || host == "::1" {
		return "localhost"
	}
	return strings.ToLower(host)
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return plainHost(host) == "localhost" || err == nil && address.IsLoopback()
}

// checkURL refuses a URL that vet, or the user's browser, is not to be sent to.
func (typed typedHosts) checkURL(text string) error {
	shown := safetext.Clip(text, 200)
	address, err := url.Parse(text)
	if err != nil || address.Hostname() == "" || address.User != nil {
		return fmt.Errorf("%q is not a plain URL", shown)
	}
	host := address.Hostname()
	if address.Scheme != "https" && (address.Scheme != "http" || !isLoopback(host)) {
		return fmt.Errorf("%q is refused: a sign-in takes HTTPS, unless it is on this machine", shown)
	}
	if literal, err := netip.ParseAddr(host); err == nil {
		return typed.checkAddress(host, literal)
	}
	if isLoopback(host) || strings.HasSuffix(plainHost(host), ".localhost") {
		return typed.checkAddress(host, netip.IPv6Loopback())
	}
	return nil
}

// checkAddress refuses an address that a host has, unless that is public or the user typed the host.
func (typed typedHosts) checkAddress(host string, address netip.Addr) error {
	if site.IsPublic(address) || slices.Contains(typed, plainHost(host)) {
		return nil
	}
	return fmt.Errorf("%s is not at a public address, and is not the host that you named\n"+
		"  next: if that is your company's issuer, name it with vet login --issuer URL", safetext.Clip(host, 100))
}

// dial connects to the very address that it has checked, so that no second lookup can give another.
func (typed typedHosts) dial(ctx context.Context, network, hostAndPort string) (net.Conn, error) {
	host, port, err := net.SplitHostPort(hostAndPort)
	if err != nil {
		return nil, err
	}
	addresses, err := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	if err != nil {
		return nil, err
	}
	var failures []error
	for _, address := range addresses {
		if err := typed.checkAddress(host, address); err != nil {
			return nil, err
		}
		dialer := net.Dialer{Timeout: requestLimit / 3}
		conn, err := dialer.DialContext(ctx, network, net.JoinHostPort(address.Unmap().String(), port))
		if err == nil {
			return conn, nil
		}
		failures = append(failures, err)
	}
	return nil, errors.Join(failures...)
}

// guardedTransport checks each request, and so each redirect too.
type guardedTransport struct {
	typed           typedHosts
	proxy           func(*http.Request) (*url.URL, error)
	direct, proxied func() *http.Transport
}

func (t guardedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := t.typed.checkURL(request.URL.String()); err != nil {
		return nil, err
	}
	proxy, err := t.proxy(request)
	if err != nil {
		return nil, err
	}
	if proxy == nil {
		return t.direct().RoundTrip(request)
	}
	// The proxy resolves the name again. Behind one, many machines can resolve only the company's own names.
	host := request.URL.Hostname()
	addresses, _ := net.DefaultResolver.LookupNetIP(request.Context(), "ip", host)
	for _, address := range addresses {
		if err := t.typed.checkAddress(host, address); err != nil {
			return nil, err
		}
	}
	return t.proxied().RoundTrip(request)
}

// clientFor returns the client for a sign-in, given the URLs that the user typed.
func (s Store) clientFor(typed typedHosts) *http.Client {
	guarded := guardedTransport{typed: typed, proxy: http.ProxyFromEnvironment}
	if s.Outside.Proxy != nil {
		guarded.proxy = func(request *http.Request) (*url.URL, error) { return s.Outside.Proxy(request.URL) }
	}
	guarded.direct = sync.OnceValue(func() *http.Transport {
		return &http.Transport{DialContext: typed.dial, TLSClientConfig: s.Outside.TLS(""), DisableKeepAlives: true}
	})
	guarded.proxied = sync.OnceValue(func() *http.Transport {
		return &http.Transport{Proxy: guarded.proxy, TLSClientConfig: s.Outside.TLS(""), DisableKeepAlives: true}
	})
	confined := confine.Transport{Inner: guarded}
	return &http.Client{Transport: confined, Timeout: requestLimit, CheckRedirect: checkRedirect}
}

// checkRedirect follows only what fetches a document. A code, a token or a secret is never sent on.
func checkRedirect(_ *http.Request, before []*http.Request) error {
	const maxRedirects = 3
	if before[0].Method != http.MethodGet || len(before) > maxRedirects {
		return http.ErrUseLastResponse
	}
	return nil
}
