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
	"net/url"
	"strconv"
	"time"

	"vet.invalid/vet/internal/network/outbound"
	"vet.invalid/vet/internal/network/peek"
)

const dialLimit = 20 * time.Second

// Outside is how the proxy reaches other hosts.
type Outside struct{ outbound.Settings }

// Dial connects to an approved host, at an address that it has checked itself, so that no second lookup can give another.
func (o Outside) Dial(ctx context.Context, rights Rights, address string) (net.Conn, error) {
	host, portText, _ := net.SplitHostPort(address)
	if port, _ := strconv.ParseUint(portText, 10, 16); port == anyPort || !rights.allows(host, uint16(port), time.Now()) {
		return nil, &Refusal{Reason: "it is not approved", Right: "network=" + address}
	}
	ctx, cancel := context.WithTimeout(ctx, dialLimit)
	defer cancel()
	proxy, err := o.Proxy(&url.URL{Scheme: map[bool]string{true: "http", false: "https"}[portText == "80"], Host: address})
	if err != nil {
		return nil, err
	} else if proxy != nil {
		return o.tunnel(ctx, proxy, address)
	}
	resolved, err := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	for _, one := range resolved {
		if err := rights.checkAddress(host, one); err != nil {
			return nil, err
		}
	}
	for _, one := range resolved {
		var conn net.Conn
		if conn, err = (&net.Dialer{Timeout: dialLimit / time.Duration(min(len(resolved), 4))}).DialContext(ctx, "tcp", net.JoinHostPort(one.Unmap().String(), portText)); err == nil {
			return conn, nil
		}
	}
	return nil, err
}

// tunnel leaves the lookup to the proxy, behind which this machine often cannot resolve names at all.
func (o Outside) tunnel(ctx context.Context, proxy *url.URL, address string) (conn net.Conn, err error) {
	at := proxy.Host
	if proxy.Port() == "" {
		at = net.JoinHostPort(proxy.Hostname(), proxy.Scheme)
	}
	if proxy.Scheme == "https" {
		conn, err = (&tls.Dialer{Config: o.TLS(proxy.Hostname())}).DialContext(ctx, "tcp", at)
	} else {
		conn, err = (&net.Dialer{}).DialContext(ctx, "tcp", at)
	}
	if err != nil {
		return nil, fmt.Errorf("reach the proxy: %w", err)
	}
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: http.Header{}}
	if password, _ := proxy.User.Password(); proxy.User != nil {
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(proxy.User.Username()+":"+password)))
	}
	reader, writeErr := bufio.NewReader(conn), request.Write(conn)
	response, err := http.ReadResponse(reader, request) //nolint:bodyclose // its body is the tunnel
	if err = errors.Join(writeErr, err); err == nil && response.StatusCode != http.StatusOK {
		err = errors.New("the proxy answered " + response.Status)
	}
	if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return peek.Through(conn, reader), nil
}

// Transport returns one that reaches only what some rights allow.
func (o Outside) Transport(rights Rights) *http.Transport {
	return &http.Transport{
		DialContext:     func(ctx context.Context, _, address string) (net.Conn, error) { return o.Dial(ctx, rights, address) },
		TLSClientConfig: o.TLS(""), ForceAttemptHTTP2: true, MaxIdleConns: 64, MaxIdleConnsPerHost: 16, IdleConnTimeout: time.Minute, TLSHandshakeTimeout: dialLimit,
	}
}
