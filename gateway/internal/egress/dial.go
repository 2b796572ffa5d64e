package egress

import (
	"bufio"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"time"

	"vet.invalid/vet/internal/network/outbound"
	"vet.invalid/vet/internal/network/peek"
)

const dialLimit = 20 * time.Second

// Outside is how the proxy reaches other hosts.
type Outside struct{ outbound.Settings }

// Transport returns an HTTP transport that reaches only what some rights allow.
func (o Outside) Transport(rights Rights) *http.Transport {
	return &http.Transport{
		DialContext: func(ctx context.Context, _, address string) (net.Conn, error) {
			return o.dial(ctx, rights, address)
		},
		TLSClientConfig:     o.TLS(""),
		TLSHandshakeTimeout: dialLimit,
		ForceAttemptHTTP2:   true,
		MaxIdleConns:        64,
		MaxIdleConnsPerHost: 16,
		IdleConnTimeout:     time.Minute,
	}
}

// dial connects to an approved HOST:PORT, through the company's proxy if there is one for it.
func (o Outside) dial(ctx context.Context, rights Rights, address string) (net.Conn, error) {
	host, portText, _ := net.SplitHostPort(address)
	port, _ := strconv.ParseUint(portText, 10, 16)
	if port == anyPort || !rights.allows(host, uint16(port), time.Now()) {
		return nil, notApproved(address)
	}
	ctx, cancel := context.WithTimeout(ctx, dialLimit)
	defer cancel()
	scheme := "https"
	if portText == "80" {
		scheme = "http"
	}
	proxy, err := o.Proxy(&url.URL{Scheme: scheme, Host: address})
	if err != nil {
		return nil, err
	}
	if proxy != nil {
		return o.tunnel(ctx, proxy, address)
	}
	return dialDirectly(ctx, rights, host, portText)
}

// dialDirectly connects to the very addresses that it has checked, so that no second lookup can give another.
func dialDirectly(ctx context.Context, rights Rights, host, port string) (net.Conn, error) {
	addresses, err := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	if err != nil {
		return nil, err
	}
	for _, address := range addresses {
		if err := rights.checkAddress(host, address); err != nil {
			return nil, err
		}
	}
	return dialFirst(ctx, addresses, port)
}

// dialFirst connects to the first address that answers. Each gets a share of the time, and at least a quarter.
func dialFirst(ctx context.Context, addresses []netip.Addr, port string) (net.Conn, error) {
	var lastErr error
	for _, address := range addresses {
		dialer := net.Dialer{Timeout: dialLimit / time.Duration(min(len(addresses), 4))}
		conn, err := dialer.DialContext(ctx, "tcp", net.JoinHostPort(address.Unmap().String(), port))
		if err == nil {
			return conn, nil
		}
		lastErr = err
	}
	return nil, lastErr
}

// tunnel connects through the company's proxy. It leaves the lookup to that proxy,
// behind which this machine often cannot resolve names at all.
func (o Outside) tunnel(ctx context.Context, proxy *url.URL, address string) (net.Conn, error) {
	conn, err := o.dialProxy(ctx, proxy)
	if err != nil {
		return nil, fmt.Errorf("reach the proxy: %w", err)
	}
	defer closeWhenDone(ctx, conn)()
	reader := bufio.NewReader(conn)
	if err := requestTunnel(conn, reader, connectRequest(proxy, address)); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return peek.Through(conn, reader), nil
}

func (o Outside) dialProxy(ctx context.Context, proxy *url.URL) (net.Conn, error) {
	address := proxy.Host
	if proxy.Port() == "" {
		address = net.JoinHostPort(proxy.Hostname(), proxy.Scheme) // The scheme names the usual port.
	}
	if proxy.Scheme == "https" {
		dialer := tls.Dialer{Config: o.TLS(proxy.Hostname())}
		return dialer.DialContext(ctx, "tcp", address)
	}
	var dialer net.Dialer
	return dialer.DialContext(ctx, "tcp", address)
}

func connectRequest(proxy *url.URL, address string) *http.Request {
	header := http.Header{}
	if proxy.User != nil {
		password, _ := proxy.User.Password()
		login := proxy.User.Username() + ":" + password
		header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(login)))
	}
	return &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: header}
}

func requestTunnel(conn net.Conn, reader *bufio.Reader, request *http.Request) error {
	if err := request.Write(conn); err != nil {
		return err
	}
	response, err := http.ReadResponse(reader, request) //nolint:bodyclose // Its body is the tunnel.
	if err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK {
		return errors.New("the proxy answered " + response.Status)
	}
	return nil
}
