package registry

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
	"github.com/sigstore/sigstore/pkg/signature"

	"vet.invalid/vet/internal/files/atomicfile"
	"vet.invalid/vet/registry/internal/blobs"
	"vet.invalid/vet/registry/internal/keys"
	"vet.invalid/vet/registry/internal/signing"
)

const (
	refreshEvery = 3 * time.Second
	refreshLimit = 5 * time.Second
)

// Mirror is this machine's copy of what a registry has published. It trusts nothing but its keys.
type Mirror struct {
	base      name.Repository
	dir       string
	blobs     blobs.Layout
	verifiers []signature.Verifier
	maxAge    time.Duration
	options   []remote.Option

	lock      sync.Mutex
	list      approvalList
	refreshed time.Time
	problem   error // why the last refresh gave no newer list
}

// OpenMirror opens the copy kept under home. keys are public keys in PEM. A list of approvals is good for maxAge after it was signed.
// options are added to those with which it pulls.
func OpenMirror(home, repository string, trusted []string, maxAge time.Duration, options ...remote.Option) (m *Mirror, err error) {
	m = &Mirror{maxAge: maxAge, options: options, dir: filepath.Join(home, "mirrors", fmt.Sprintf("%.8x", sha256.Sum256([]byte(repository))))}
	m.blobs = blobs.Layout{Dir: filepath.Join(m.dir, "oci"), Staging: func() (string, error) { return m.dir, nil }}
	if m.base, err = name.NewRepository(repository); err != nil {
		return nil, fmt.Errorf("the registry must be written as HOST/PATH: %w", err)
	}
	if m.verifiers, err = parseKeys(trusted); err != nil {
		return nil, err
	}
	return m, os.MkdirAll(m.dir, 0o700)
}

func parseKeys(trusted []string) ([]signature.Verifier, error) {
	parsed := make([]Key, len(trusted))
	for i, pem := range trusted {
		var err error
		if parsed[i], err = keys.Parse(pem); err != nil {
			return nil, fmt.Errorf("trusted key number %d: %w", i+1, err)
		}
	}
	return keys.Verifiers(parsed, true), nil
}

// adopt takes a signed list in place of the present one, unless it is older.
func (m *Mirror) adopt(signed []byte) error {
	var list approvalList
	switch {
	case !slices.ContainsFunc(m.verifiers, func(v signature.Verifier) bool { return signing.OpenDocument(v, signed, &list) == nil }) || list.Schema != listSchema:
		return errors.New("its list of approvals is not signed by a trusted key")
	case list.Seq < m.list.Seq || list.Seq == m.list.Seq && list.Issued.Before(m.list.Issued):
		return errors.New("its list of approvals was rolled back to an older one")
	}
	m.list = list
	return nil
}

func (m *Mirror) refresh(ctx context.Context) error {
	// Another gateway on this machine may have seen a newer list.
	file := filepath.Join(m.dir, "approvals.json")
	cached, _ := os.ReadFile(file)
	_ = m.adopt(cached)
	ctx, cancel := context.WithTimeout(ctx, refreshLimit)
	defer cancel()
	image, err := remote.Image(m.base.Repo(m.base.RepositoryStr(), listRepository).Tag("latest"),
		append(remoteOptions(ctx, m.options...), remote.WithRetryPredicate(func(error) bool { return false }))...)
	if err != nil {
		return err
	}
	signed, err := signing.ReadDocument(image, cached)
	if err == nil {
		err = m.adopt(signed)
	}
	if err != nil || bytes.Equal(signed, cached) {
		return err
	}
	return atomicfile.Write(file, m.dir, bytes.NewReader(signed))
}

// entries returns the newest list that can be had, if that is fresh enough.
func (m *Mirror) entries(ctx context.Context) (entries []Entry, err error) {
	m.lock.Lock()
	defer m.lock.Unlock()
	if time.Since(m.refreshed) >= refreshEvery {
		m.problem, m.refreshed = m.refresh(ctx), time.Now()
	}
	// To be turned away is not to be offline, and would hide every revocation.
	if answer := (*transport.Error)(nil); errors.As(m.problem, &answer) && (answer.StatusCode == http.StatusUnauthorized || answer.StatusCode == http.StatusForbidden) {
		return nil, refuse("%s does not let this machine read its approvals\n  next: for a service, put a token that is in force in VET_TOKEN or token_file; for an OCI registry, docker login", m.base)
	}
	if time.Since(m.list.Issued) > m.maxAge {
		cause := "it has not been published since\n  next: ask its admin to run vet publish"
		if m.problem != nil {
			cause = m.problem.Error()
		}
		if m.list.Issued.IsZero() {
			return nil, refuse("there is no list of approvals from %s: %s", m.base, cause)
		}
		return nil, refuse("the list of approvals from %s is stale: it was signed at %s, and %s", m.base, m.list.Issued.Format(time.RFC3339), cause)
	}
	for _, listed := range m.list.Entries {
		entries = append(entries, listed.entry())
	}
	return entries, nil
}

// Trouble says why the list in use may not be the latest, if it may not.
func (m *Mirror) Trouble() error {
	m.lock.Lock()
	defer m.lock.Unlock()
	if m.problem == nil {
		return nil
	}
	return fmt.Errorf("going by the approvals of %s as they were at %s: %w", m.base, m.list.Issued.Format(time.RFC3339), m.problem)
}

// Approved returns the approved entries, the one signed last first.
func (m *Mirror) Approved(ctx context.Context) ([]Entry, error) {
	entries, err := m.entries(ctx)
	return slices.DeleteFunc(entries, func(e Entry) bool { return !e.Signed }), err
}

// Admit is Registry.Admit for a published registry. What it has fetched once works offline.
func (m *Mirror) Admit(ctx context.Context, reference string) (*Admission, error) {
	entries, err := m.entries(ctx)
	if err != nil {
		return nil, err
	}
	e, err := pick(entries, reference)
	if err != nil {
		return nil, refuse("%s has not approved %q", m.base, reference)
	} else if !e.Signed {
		return nil, notVerified(e, errors.New("it was revoked"))
	}
	for _, digest := range []string{e.signature, e.attestations, e.Image} {
		if err := m.fetch(ctx, e, digest); err != nil {
			return nil, fmt.Errorf("fetch %s from %s: %w", e, m.base, err)
		}
	}
	approval, predicates, err := checkSignatures(ctx, m.verifiers, m.blobs, e)
	if err != nil {
		return nil, notVerified(e, err)
	}
	return admit(m.blobs, e, approval, predicates, func(ctx context.Context) error { return m.inForce(ctx, e) })
}

func (m *Mirror) inForce(ctx context.Context, e Entry) error {
	entries, err := m.entries(ctx)
	if err == nil && !slices.ContainsFunc(entries, func(listed Entry) bool { return listed.Signed && listed.signature == e.signature }) {
		return errors.New("it was revoked, or approved anew with other rights")
	}
	return err
}

func (m *Mirror) fetch(ctx context.Context, e Entry, digest string) error {
	if _, err := m.blobs.Manifest(digest); err == nil { // which is stored last
		return nil
	}
	image, err := remote.Image(repositoryOf(m.base, e.Name).Digest(digest), remoteOptions(ctx, m.options...)...)
	if err == nil {
		_, err = m.blobs.PutImage(image)
	}
	return err
}
