// Package outbound says how this machine reaches other hosts.
package outbound

import (
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"net/url"
)

// Settings are the company's proxy and the certificate authorities that it trusts.
type Settings struct {
	Proxy func(*url.URL) (*url.URL, error) // returns the proxy for a URL, or nil if there is none
	Roots *x509.CertPool                   // nil means the system's roots
}

// TLS returns a client configuration that verifies the certificate of host.
func (s Settings) TLS(host string) *tls.Config {
	return &tls.Config{ServerName: host, RootCAs: s.Roots, MinVersion: tls.VersionTLS12}
}

// Transport returns one for a host that the user or an admin has named.
func (s Settings) Transport() *http.Transport {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig = s.TLS("")
	if s.Proxy != nil {
		transport.Proxy = func(request *http.Request) (*url.URL, error) { return s.Proxy(request.URL) }
	}
	return transport
}
