package distribution

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"vet.invalid/vet/internal/files/atomicfile"
	"vet.invalid/vet/registry/internal/refusal"
	"vet.invalid/vet/registry/internal/signing"
	"vet.invalid/vet/registry/internal/store"
)

const (
	refreshEvery   = 3 * time.Second
	refreshTimeout = 5 * time.Second
)

// entries returns those of the newest list that can be had, if that may still be used.
func (m *Mirror) entries(ctx context.Context) ([]store.Entry, error) {
	m.lock.Lock()
	defer m.lock.Unlock()
	if time.Since(m.refreshed) >= refreshEvery {
		m.refreshErr = m.refresh(ctx)
		m.refreshed = time.Now()
	}
	if err := m.checkListIsUsable(); err != nil {
		return nil, err
	}
	return m.list.entries(), nil
}

// refresh adopts the list that is cached on this machine, and then the published one, which it caches.
func (m *Mirror) refresh(ctx context.Context) error {
	// Another gateway on this machine may have seen a newer list.
	cacheFile := filepath.Join(m.dir, "approvals.json")
	cached, _ := os.ReadFile(cacheFile)
	_ = m.adopt(cached)

	ctx, cancel := context.WithTimeout(ctx, refreshTimeout)
	defer cancel()
	noRetry := remote.WithRetryPredicate(func(error) bool { return false })
	image, err := remote.Image(listTag(m.base), append(remoteOptions(ctx, m.options...), noRetry)...)
	if err != nil {
		return err
	}
	published, err := signing.ReadDocument(image, cached)
	if err != nil {
		return err
	}
	if err := m.adopt(published); err != nil {
		return err
	}
	if bytes.Equal(published, cached) {
		return nil
	}
	return atomicfile.Write(cacheFile, m.dir, bytes.NewReader(published))
}

// adopt takes a signed list in place of the present one, unless it is older.
func (m *Mirror) adopt(signed []byte) error {
	list, trusted := m.openList(signed)
	if !trusted {
		return errors.New("its list of approvals is not signed by a trusted key")
	}
	if list.isOlderThan(m.list) {
		return errors.New("its list of approvals was rolled back to an older one")
	}
	m.list = list
	return nil
}

func (m *Mirror) openList(signed []byte) (list approvalList, trusted bool) {
	for _, verifier := range m.verifiers {
		if signing.OpenDocument(verifier, signed, &list) == nil {
			return list, list.Schema == listSchema
		}
	}
	return approvalList{}, false
}

// checkListIsUsable refuses a list that may be hiding revocations.
func (m *Mirror) checkListIsUsable() error {
	// A machine that is turned away is not offline. To go on with its old list would hide every revocation.
	if isAccessDenied(m.refreshErr) {
		return refusal.Errorf("%s does not let this machine read its approvals"+
			"\n  next: for a service, put a token that is in force in VET_TOKEN or token_file; "+
			"for an OCI registry, docker login", m.base)
	}
	if time.Since(m.list.Issued) <= m.maxAge {
		return nil
	}
	cause := "it has not been published since\n  next: ask its admin to run vet publish"
	if m.refreshErr != nil {
		cause = m.refreshErr.Error()
	}
	if m.list.Issued.IsZero() {
		return refusal.Errorf("there is no list of approvals from %s: %s", m.base, cause)
	}
	return refusal.Errorf("the list of approvals from %s is stale: it was signed at %s, and %s",
		m.base, m.list.Issued.Format(time.RFC3339), cause)
}

func isAccessDenied(err error) bool {
	var answer *transport.Error
	if !errors.As(err, &answer) {
		return false
	}
	return answer.StatusCode == http.StatusUnauthorized || answer.StatusCode == http.StatusForbidden
}

// Trouble says why the list in use may not be the latest. It returns nil if the last refresh worked.
func (m *Mirror) Trouble() error {
	m.lock.Lock()
	defer m.lock.Unlock()
	if m.refreshErr == nil {
		return nil
	}
	return fmt.Errorf("going by the approvals of %s as they were at %s: %w",
		m.base, m.list.Issued.Format(time.RFC3339), m.refreshErr)
}
