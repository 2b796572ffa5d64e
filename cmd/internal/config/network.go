package config

import (
	"crypto/x509"
	"errors"
	"fmt"

	"golang.org/x/net/http/httpproxy"

	"vet.invalid/vet/internal/files/textfile"
	"vet.invalid/vet/internal/network/outbound"
)

// Outbound returns how this machine reaches other hosts: as the file says, or else as the usual variables do.
func (c Config) Outbound() (outbound.Settings, error) {
	proxies := httpproxy.FromEnvironment()
	if c.Proxy != "" {
		proxies.HTTPProxy = c.Proxy
		proxies.HTTPSProxy = c.Proxy
	}
	settings := outbound.Settings{Proxy: proxies.ProxyFunc()}
	if c.CAFile == "" {
		return settings, nil
	}
	roots, err := systemRootsWith(c.CAFile)
	if err != nil {
		return outbound.Settings{}, fmt.Errorf("config %s: ca_file: %w", c.Path, err)
	}
	settings.Roots = roots
	return settings, nil
}

// systemRootsWith returns the system's certificate authorities, and those in a file.
func systemRootsWith(file string) (*x509.CertPool, error) {
	certificates, err := textfile.Read(file)
	if err != nil {
		return nil, err
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		return nil, err
	}
	if !roots.AppendCertsFromPEM(certificates) {
		return nil, errors.New("it holds no certificate in PEM")
	}
	return roots, nil
}
