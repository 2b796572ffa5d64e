// Package outbound says how this machine reaches other hosts.
package outbound

import (
	"crypto/tls"
	"crypto/x509"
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
