// Package authority issues the certificates with which vet intercepts the TLS connections of a sandbox.
package authority

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
)

// maxCommonName is the longest common name that X.509 allows.
const maxCommonName = 64

// keptCertificates bounds those that are used again, since a server can make up any number of hosts.
const keptCertificates = 32

// Authority is a certificate authority that only the sandbox trusts. Its keys are never stored.
type Authority struct {
	// PEM is the root certificate, for the sandbox's trust store.
	PEM string

	root    *x509.Certificate
	rootKey *ecdsa.PrivateKey
	leafKey *ecdsa.PrivateKey                    // shared by all the certificates that it issues
	issued  *lru.Cache[string, *tls.Certificate] // by host
}

// New returns an authority whose root certificate looks like the internal one of a company.
func New(company string) (*Authority, error) {
	rootKey, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	leafKey, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := newTemplate(pkix.Name{Organization: []string{company}, CommonName: company + " Root CA"})
	template.IsCA = true
	template.KeyUsage = x509.KeyUsageCertSign | x509.KeyUsageCRLSign
	der, err := x509.CreateCertificate(rand.Reader, template, template, rootKey.Public(), rootKey)
	if err != nil {
		return nil, err
	}
	root, err := x509.ParseCertificate(der)
	if err != nil {
		return nil, err
	}
	issued, err := lru.New[string, *tls.Certificate](keptCertificates)
	if err != nil {
		return nil, err
	}
	return &Authority{
		issued:  issued,
		PEM:     string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})),
		root:    root,
		rootKey: rootKey,
		leafKey: leafKey,
	}, nil
}

// newTemplate returns a certificate template that is valid on every date to which the sandbox's clock is moved.
func newTemplate(subject pkix.Name) *x509.Certificate {
	now := time.Now()
	return &x509.Certificate{
		Subject:               subject,
		NotBefore:             now.AddDate(0, -2, -9),
		NotAfter:              now.AddDate(15, 0, 0),
		BasicConstraintsValid: true,
	}
}

// Certify returns a server certificate for a host name or an IP address.
func (a *Authority) Certify(host string) (*tls.Certificate, error) {
	if certificate, found := a.issued.Get(host); found {
		return certificate, nil
	}
	certificate, err := a.issue(host)
	if err != nil {
		return nil, err
	}
	a.issued.Add(host, certificate)
	return certificate, nil
}

func (a *Authority) issue(host string) (*tls.Certificate, error) {
	template := newTemplate(pkix.Name{CommonName: host[:min(len(host), maxCommonName)]})
	template.KeyUsage = x509.KeyUsageDigitalSignature
	template.ExtKeyUsage = []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}
	if address := net.ParseIP(host); address != nil {
		template.IPAddresses = []net.IP{address}
		template.DNSNames = []string{"localhost"}
	} else {
		template.DNSNames = []string{host}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, a.root, a.leafKey.Public(), a.rootKey)
	if err != nil {
		return nil, err
	}
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: a.leafKey}, nil
}
