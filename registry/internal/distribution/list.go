// Package distribution gets approvals to other machines. A Publisher pushes them to an OCI registry, or serves them
// as one would. A Mirror pulls them from either, and trusts only its own keys.
package distribution

import (
	"context"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"vet.invalid/vet/registry/internal/decisions"
	"vet.invalid/vet/registry/internal/keys"
	"vet.invalid/vet/registry/internal/refusal"
	"vet.invalid/vet/registry/internal/signing"
	"vet.invalid/vet/registry/internal/store"
)

const (
	listSchema     = "vet.approvals/v1"
	listRepository = "approvals"
)

// approvalList is every entry that was ever signed, the one signed last first. It is the revocation list too.
type approvalList struct {
	Schema  string        `json:"schema"`
	Seq     int64         `json:"seq"` // the length of the audit log, which only grows
	Issued  time.Time     `json:"issued"`
	Entries []listedEntry `json:"entries"`
}

func (l approvalList) isOlderThan(other approvalList) bool {
	if l.Seq != other.Seq {
		return l.Seq < other.Seq
	}
	return l.Issued.Before(other.Issued)
}

// entries returns the listed entries, each with its signatures.
func (l approvalList) entries() []store.Entry {
	var entries []store.Entry
	for _, listed := range l.Entries {
		entries = append(entries, store.WithRefs(listed.Entry, store.Refs{Signatures: listed.Signatures}))
	}
	return entries
}

// listedEntry has only an entry's name, version and image, whether its approval is in force, and its signatures.
type listedEntry struct {
	store.Entry
	store.Signatures
}

// Publisher gives out what one registry has approved.
type Publisher struct {
	Store     *store.Store
	Authority *decisions.Authority
	Keys      *keys.Folder
}

// list returns the approvals as they are now.
func (p Publisher) list(ctx context.Context) (approvalList, error) {
	list := approvalList{Schema: listSchema, Issued: time.Now().UTC(), Entries: []listedEntry{}}
	var entries []store.Entry
	// One transaction reads both, so that the entries are those that the log had at that length.
	err := p.Store.InTransaction(ctx, func(tx *store.Tx) error {
		if err := p.Authority.CheckLog(ctx, tx.Reader); err != nil {
			return err
		}
		var err error
		if entries, err = tx.EverSigned(ctx); err != nil {
			return err
		}
		list.Seq, err = tx.LastAuditSeq(ctx)
		return err
	})
	if err != nil {
		return approvalList{}, err
	}
	for _, e := range entries {
		inForce, err := p.isInForce(ctx, e)
		if err != nil {
			return approvalList{}, err
		}
		list.Entries = append(list.Entries, listedEntry{
			Entry:      store.Entry{Name: e.Name, Version: e.Version, Image: e.Image, Signed: inForce},
			Signatures: store.RefsOf(e).Signatures,
		})
	}
	return list, nil
}

// isInForce returns an error if it cannot tell, since an outage must not be signed as a revocation.
func (p Publisher) isInForce(ctx context.Context, e store.Entry) (bool, error) {
	if !e.Signed {
		return false, nil
	}
	err := p.Authority.CheckInForce(ctx, e)
	if refusal.Is(err) {
		return false, nil
	}
	return err == nil, err
}

// sign returns the image that holds a list, signed with the present key.
func (p Publisher) sign(list approvalList) (v1.Image, error) {
	signer, err := p.Keys.Signer()
	if err != nil {
		return nil, err
	}
	return signing.SignDocument(signer, list)
}

// listTag is where the signed list is published under a base.
func listTag(base name.Repository) name.Tag {
	return base.Repo(base.RepositoryStr(), listRepository).Tag("latest")
}

// serverRepository is where a server's images are published under a base.
func serverRepository(base name.Repository, server string) name.Repository {
	return base.Repo(base.RepositoryStr(), store.RepositoryOf(server))
}

// remoteOptions sign in with Docker's credentials, unless more says otherwise.
func remoteOptions(ctx context.Context, more ...remote.Option) []remote.Option {
	return append([]remote.Option{remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain)}, more...)
}
