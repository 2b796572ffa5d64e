package authority

import (
	"crypto/x509"
	"strings"
	"testing"
	"time"
)

func TestACertificateIsGoodForItsHostAlone(t *testing.T) {
	issuer, err := New("Example")
	if err != nil {
		t.Fatal(err)
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(issuer.PEM))
	longName := strings.Repeat("label.", 20) + "test"
	for _, c := range []struct {
		issuedFor, checkedFor string
		valid                 bool
	}{
		{"api.notes.test", "api.notes.test", true},
		{"api.notes.test", "notes.test", false},
		{"api.notes.test", "localhost", false},
		{"127.0.0.1", "127.0.0.1", true},
		{"127.0.0.1", "localhost", true},
		{longName, longName, true},
	} {
		issued, err := issuer.Certify(c.issuedFor)
		if err != nil {
			t.Fatal(err)
		}
		leaf, err := x509.ParseCertificate(issued.Certificate[0])
		if err != nil {
			t.Fatal(err)
		}
		movedClock := time.Now().AddDate(10, 0, 0)
		_, err = leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: c.checkedFor, CurrentTime: movedClock})
		if (err == nil) != c.valid {
			t.Errorf("issued for %s, checked for %s: %v", c.issuedFor, c.checkedFor, err)
		}
	}
}
