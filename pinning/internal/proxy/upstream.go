package proxy

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"golang.org/x/net/http/httpproxy"
)

// maxMetadataSize bounds a registry's description of one package.
const maxMetadataSize = 256 << 20

// upstream is the HTTP client for the host's registries, with the host's proxy, CAs and logins.
type upstream struct {
	client *http.Client
	// authorization maps "//host/path/" to the Authorization header for URLs that start so.
	authorization map[string]string
}

// newUpstream goes through proxyURL, or if that is empty, through the environment's proxy. It trusts caFiles as
// well as the system's CAs.
func newUpstream(proxyURL string, caFiles ...string) (*upstream, error) {
	roots, err := trustedRoots(caFiles)
	if err != nil {
		return nil, err
	}
	settings := httpproxy.FromEnvironment()
	if proxyURL != "" {
		settings.HTTPProxy = proxyURL
		settings.HTTPSProxy = proxyURL
	}
	proxyFor := settings.ProxyFunc()
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.Proxy = func(r *http.Request) (*url.URL, error) { return proxyFor(r.URL) }
	transport.TLSClientConfig = &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}
	transport.MaxIdleConnsPerHost = 32
	transport.ResponseHeaderTimeout = 3 * time.Minute
	return &upstream{client: &http.Client{Transport: transport}, authorization: netrcLogins()}, nil
}

func trustedRoots(caFiles []string) (*x509.CertPool, error) {
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	for _, file := range caFiles {
		if file == "" {
			continue
		}
		pem, err := os.ReadFile(file)
		if err != nil {
			return nil, fmt.Errorf("read the configured CA file: %w", err)
		}
		roots.AppendCertsFromPEM(pem)
	}
	return roots, nil
}

// addRegistry parses a registry's URL. A login in it is kept for requests to that host, and taken out of the URL.
func (u *upstream) addRegistry(address string) (*url.URL, error) {
	parsed, err := url.Parse(strings.TrimSpace(address))
	if err != nil || parsed.Host == "" || parsed.Scheme != "https" && parsed.Scheme != "http" {
		return nil, errors.New("the host's settings name a package registry that is not an http or https URL")
	}
	if parsed.User != nil {
		password, _ := parsed.User.Password()
		u.authorization["//"+parsed.Host+"/"] = basicAuth(parsed.User.Username(), password)
		parsed.User = nil
	}
	return parsed, nil
}

// get fetches a URL with the host's login for it. Of header it sends only what chooses the form of the reply.
// It follows redirects. net/http then sends the token only to the same host, or to a subdomain of it.
func (u *upstream) get(ctx context.Context, address string, header http.Header) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	for _, name := range []string{"Accept", "Accept-Encoding"} {
		if value := header.Get(name); value != "" {
			request.Header.Set(name, value)
		}
	}
	if authorization := u.authorizationFor(request.URL); authorization != "" {
		request.Header.Set("Authorization", authorization)
	}
	const tries = 3
	for try := 1; ; try++ {
		response, err := u.send(request)
		if err == nil {
			return response, nil
		}
		if try == tries || ctx.Err() != nil {
			return nil, err
		}
		time.Sleep(time.Duration(try) * 300 * time.Millisecond)
	}
}

// authorizationFor returns the header of the longest prefix that an address has, if any.
func (u *upstream) authorizationFor(address *url.URL) string {
	location := "//" + address.Host + address.Path
	longest := ""
	for prefix := range u.authorization {
		if strings.HasPrefix(location, prefix) && len(prefix) > len(longest) {
			longest = prefix
		}
	}
	return u.authorization[longest]
}

// send makes one attempt. An answer that is worth trying again is returned as an error.
func (u *upstream) send(request *http.Request) (*http.Response, error) {
	response, err := u.client.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode >= 500 || response.StatusCode == http.StatusTooManyRequests {
		_ = response.Body.Close()
		return nil, fmt.Errorf("%s answered %s", request.URL.Host, response.Status)
	}
	return response, nil
}

func basicAuth(user, password string) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+password))
}

func joinURL(base *url.URL, path string) string {
	return strings.TrimSuffix(base.String(), "/") + "/" + strings.TrimPrefix(path, "/")
}
