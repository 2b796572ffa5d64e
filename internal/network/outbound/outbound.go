// Package outbound says how this machine reaches other hosts.
package outbound

import (
	"crypto/tls"
	"crypto/x509"
	"net/url"
)

// Settings are the company's proxy and the certificate authorities that it trusts.
type Settings struct {
	Proxy func(*url.URL) (*url.URL, error) // the company's, if it has one for a URL
	Roots *x509.CertPool                   // nil for the system's
}

// TLS returns the settings that verify a host.
func (s Settings) TLS(host string) *tls.Config {
	return &tls.Config{ServerName: host, RootCAs: s.Roots, MinVersion: tls.VersionTLS12}
}

