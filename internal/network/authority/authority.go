// Package authority issues the certificates by which vet reads what a sandbox sends.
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
)

// Authority is a certificate authority that only the sandbox trusts, and that ends with the run.
type Authority struct {
	PEM         string
	key         *ecdsa.PrivateKey
	leafKey     *ecdsa.PrivateKey
	certificate *x509.Certificate
}

// New makes one that passes for a company's own.
func New(company string) (a *Authority, err error) {
	a = &Authority{}
	if a.key, err = ecdsa.GenerateKey(elliptic.P256(), rand.Reader); err != nil {
		return nil, err
	}
	if a.leafKey, err = ecdsa.GenerateKey(elliptic.P256(), rand.Reader); err != nil {
		return nil, err
	}
	template := validFor(pkix.Name{Organization: []string{company}, CommonName: company + " Root CA"})
	template.IsCA, template.KeyUsage = true, x509.KeyUsageCertSign|x509.KeyUsageCRLSign
	der, err := x509.CreateCertificate(rand.Reader, template, template, a.key.Public(), a.key)
	if err != nil {
		return nil, err
	}
	a.PEM = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
	a.certificate, err = x509.ParseCertificate(der)
	return a, err
}

// validFor spans every date to which the sandbox's clock is moved.
func validFor(subject pkix.Name) *x509.Certificate {
	now := time.Now()
	return &x509.Certificate{Subject: subject, NotBefore: now.AddDate(0, -2, -9), NotAfter: now.AddDate(15, 0, 0), BasicConstraintsValid: true}
}

// Certify returns a certificate for a name or an address.
func (a *Authority) Certify(host string) (*tls.Certificate, error) {
	template := validFor(pkix.Name{CommonName: host[:min(len(host), 64)]})
	template.KeyUsage, template.ExtKeyUsage = x509.KeyUsageDigitalSignature, []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}
	if address := net.ParseIP(host); address != nil {
		template.IPAddresses, template.DNSNames = []net.IP{address}, []string{"localhost"}
	} else {
		template.DNSNames = []string{host}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, a.certificate, a.leafKey.Public(), a.key)
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: a.leafKey}, err
}
