// Package sigstoretest signs packages for tests as npm's and PyPI's publishers do, with a Sigstore of its own.
package sigstoretest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"math/big"
	"net/url"
	"testing"
	"time"

	"github.com/secure-systems-lab/go-securesystemslib/dsse"
	rekor "github.com/sigstore/protobuf-specs/gen/pb-go/rekor/v1"
	"github.com/sigstore/sigstore-go/pkg/fulcio/certificate"
	"github.com/sigstore/sigstore-go/pkg/root"
	"github.com/sigstore/sigstore-go/pkg/testing/ca"
	"github.com/sigstore/sigstore-go/pkg/tlog"
	"google.golang.org/protobuf/encoding/protojson"
)

// What every certificate says.
const (
	Issuer = "https://token.actions.githubusercontent.com"
	Commit = "5d1f0c7be2a94c3388f06e1b7a4d92c05e6f8a31"
)

const payloadType = "application/vnd.in-toto+json"

// Sigstore is a certificate authority and a transparency log. The authority is not sigstore-go's virtual one,
// whose certificates cannot name a repository.
type Sigstore struct {
	t         *testing.T
	log       *ca.VirtualSigstore
	authority *x509.Certificate
	key       *ecdsa.PrivateKey
}

// New returns a Sigstore with fresh keys.
func New(t *testing.T) *Sigstore {
	t.Helper()
	s := &Sigstore{t: t}
	var err error
	s.log, err = ca.NewVirtualSigstore()
	s.must(err)
	s.authority, s.key, err = ca.GenerateRootCa()
	s.must(err)
	return s
}

// WithOtherAuthority returns a Sigstore that writes to the same log, and whose certificates s's root does not trust.
func (s *Sigstore) WithOtherAuthority() *Sigstore {
	other := New(s.t)
	other.log = s.log
	return other
}

// TrustedRoot returns its trusted_root.json.
func (s *Sigstore) TrustedRoot() []byte { return s.rootWith(nil) }

// TrustedRootWithCTLog also names a log of certificates, in which none of its certificates is.
func (s *Sigstore) TrustedRootWithCTLog() []byte { return s.rootWith(s.log.CTLogs()) }

func (s *Sigstore) rootWith(certificateLogs map[string]*root.TransparencyLog) []byte {
	logs := s.log.RekorLogs()
	for id, log := range logs {
		log.ID = s.unhex(id)
	}
	authorities := []root.CertificateAuthority{
		&root.FulcioCertificateAuthority{Root: s.authority, ValidityPeriodStart: s.authority.NotBefore},
	}
	trusted, err := root.NewTrustedRoot(root.TrustedRootMediaType01, authorities, certificateLogs, nil, logs)
	s.must(err)
	return s.encode(trusted)
}

// Statement is what is signed, and by which workflow.
type Statement struct {
	Repository, Workflow string
	Subject              string
	Digest               map[string]string
	PredicateType        string
}

// signed holds the parts that npm and PyPI each arrange in their own way. JSON has its bytes in base64.
type signed struct {
	certificate, payload, signature []byte
	entry                           json.RawMessage
}

// sign writes another repository into the statement than into the certificate, so that no test passes by reading it.
func (s *Sigstore) sign(statement Statement) signed {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	s.must(err)
	leaf := s.certify(statement, &key.PublicKey)
	claimed := map[string]any{"workflow": map[string]string{"repository": "https://github.com/only/claimed"}}
	payload := s.encode(map[string]any{
		"_type":         "https://in-toto.io/Statement/v1",
		"subject":       []any{map[string]any{"name": statement.Subject, "digest": statement.Digest}},
		"predicateType": statement.PredicateType,
		"predicate":     map[string]any{"buildDefinition": map[string]any{"externalParameters": claimed}},
	})
	digest := sha256.Sum256(dsse.PAE(payloadType, payload))
	signature, err := ecdsa.SignASN1(rand.Reader, key, digest[:])
	s.must(err)
	return signed{leaf.Raw, payload, signature, s.record(leaf, payload, signature)}
}

func (s *Sigstore) certify(statement Statement, key *ecdsa.PublicKey) *x509.Certificate {
	const ref = "refs/tags/release@1"
	workflow, err := url.Parse(statement.Repository + "/" + statement.Workflow + "@" + ref)
	s.must(err)
	template := &x509.Certificate{
		SerialNumber: big.NewInt(2),
		NotBefore:    time.Now().Add(-time.Minute),
		NotAfter:     time.Now().Add(10 * time.Minute),
		KeyUsage:     x509.KeyUsageDigitalSignature,
		ExtKeyUsage:  []x509.ExtKeyUsage{x509.ExtKeyUsageCodeSigning},
		URIs:         []*url.URL{workflow},
		ExtraExtensions: []pkix.Extension{
			s.extension(certificate.OIDIssuerV2, Issuer),
			s.extension(certificate.OIDSourceRepositoryURI, statement.Repository),
			s.extension(certificate.OIDSourceRepositoryIdentifier, "7"),
			s.extension(certificate.OIDSourceRepositoryDigest, Commit),
			s.extension(certificate.OIDSourceRepositoryRef, ref),
			s.extension(certificate.OIDBuildConfigURI, workflow.String()),
		},
	}
	der, err := x509.CreateCertificate(rand.Reader, template, s.authority, key, s.key)
	s.must(err)
	leaf, err := x509.ParseCertificate(der)
	s.must(err)
	return leaf
}

func (s *Sigstore) extension(id asn1.ObjectIdentifier, text string) pkix.Extension {
	value, err := asn1.MarshalWithParams(text, "utf8")
	s.must(err)
	return pkix.Extension{Id: id, Value: value}
}

// record returns the log's entry for a signature, with its proof and its signed time.
func (s *Sigstore) record(leaf *x509.Certificate, payload, signature []byte) json.RawMessage {
	envelope := &dsse.Envelope{
		PayloadType: payloadType,
		Payload:     base64.StdEncoding.EncodeToString(payload),
		Signatures:  []dsse.Signature{{Sig: base64.StdEncoding.EncodeToString(signature)}},
	}
	logged, err := s.log.GenerateTlogEntry(leaf, envelope, signature, time.Now().Unix(), true)
	s.must(err)
	entry := logged.TransparencyLogEntry()
	promise, err := s.log.RekorSignPayload(tlog.RekorPayload{
		Body:           base64.StdEncoding.EncodeToString(entry.GetCanonicalizedBody()),
		IntegratedTime: entry.GetIntegratedTime(),
		LogIndex:       entry.GetLogIndex(),
		LogID:          hex.EncodeToString(entry.GetLogId().GetKeyId()),
	})
	s.must(err)
	entry.InclusionPromise = &rekor.InclusionPromise{SignedEntryTimestamp: promise}
	entry.KindVersion = &rekor.KindVersion{Kind: "intoto", Version: "0.0.2"}
	encoded, err := protojson.Marshal(entry)
	s.must(err)
	return encoded
}

func (s *Sigstore) encode(value any) []byte {
	encoded, err := json.Marshal(value)
	s.must(err)
	return encoded
}

func (s *Sigstore) unhex(text string) []byte {
	decoded, err := hex.DecodeString(text)
	s.must(err)
	return decoded
}

func (s *Sigstore) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}
