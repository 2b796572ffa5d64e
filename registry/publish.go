package registry

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/sigstore/cosign/v2/pkg/oci/empty"

	"vet.invalid/vet/internal/sqldb"
	"vet.invalid/vet/registry/internal/signing"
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

type listedEntry struct {
	Entry
	Signature    string `json:"signature,omitempty"`
	Attestations string `json:"attestations,omitempty"`
}

func (l listedEntry) entry() Entry {
	l.signature, l.attestations = l.Signature, l.Attestations
	return l.Entry
}

var notInRepository = regexp.MustCompile(`[^a-z0-9]+`)

func repositoryOf(base name.Repository, server string) name.Repository {
	return base.Repo(base.RepositoryStr(), RepositoryOf(server))
}

// RepositoryOf is where a server's images are published, under the base. It keeps apart names that differ only in what a repository's cannot hold.
func RepositoryOf(server string) string {
	plain := strings.Trim(notInRepository.ReplaceAllString(strings.ToLower(server), "-"), "-")
	if plain != server {
		plain = strings.TrimLeft(fmt.Sprintf("%.100s-%.4x", plain, sha256.Sum256([]byte(server))), "-")
	}
	return "servers/" + strings.ReplaceAll(plain, "--", "-")
}

func remoteOptions(ctx context.Context, more ...remote.Option) []remote.Option {
	return append([]remote.Option{remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain)}, more...)
}

// Publish copies the approved images, their signatures and a freshly signed list of them to an OCI registry.
// It returns how many are approved.
func (r *Registry) Publish(ctx context.Context, repository string) (approved int, err error) {
	base, err := name.NewRepository(repository)
	if err != nil {
		return 0, err
	}
	list, err := r.approvalList(ctx)
	if err != nil {
		return 0, err
	}
	pusher, err := remote.NewPusher(remoteOptions(ctx)...)
	if err != nil {
		return 0, err
	}
	var failure error
	done := map[string]bool{}
	for _, listed := range list.Entries {
		if e := listed.entry(); !done[e.Name+e.Image] {
			// One image that cannot be pushed must not hold back a revocation.
			if err := r.push(ctx, pusher, repositoryOf(base, e.Name), e); err != nil && failure == nil {
				failure = fmt.Errorf("%s: %w", e, err)
			}
			if done[e.Name+e.Image] = true; e.Signed {
				approved++
			}
		}
	}
	signer, err := r.keys.Signer()
	if err != nil {
		return 0, err
	}
	signed, err := signing.SignDocument(signer, list)
	if err == nil {
		err = pusher.Push(ctx, base.Repo(base.RepositoryStr(), listRepository).Tag("latest"), signed)
	}
	if err != nil {
		return 0, err
	}
	return approved, failure
}

func (r *Registry) approvalList(ctx context.Context) (list approvalList, err error) {
	list = approvalList{Schema: listSchema, Issued: time.Now().UTC(), Entries: []listedEntry{}}
	var entries []Entry
	err = sqldb.InTransaction(ctx, r.db, func(tx *sqldb.Tx) error {
		if entries, err = queryEntries(ctx, tx, "signed_seq > 0 ORDER BY signed_seq DESC"); err != nil {
			return err
		}
		return tx.QueryRowContext(ctx, "SELECT coalesce(max(seq), 0) FROM audit").Scan(&list.Seq)
	})
	for _, e := range entries {
		var withdrawn error
		if e.Signed {
			withdrawn = r.inForce(ctx, e)
		}
		// An outage must not be signed as a revocation.
		if refusal := (*Refusal)(nil); withdrawn != nil && !errors.As(withdrawn, &refusal) {
			return list, withdrawn
		}
		listed := Entry{Name: e.Name, Version: e.Version, Image: e.Image, Signed: e.Signed && withdrawn == nil}
		list.Entries = append(list.Entries, listedEntry{listed, e.signature, e.attestations})
	}
	return list, err
}

// push leaves a revoked image with no signatures, so that cosign refuses it too. Not every registry lets a tag be deleted.
func (r *Registry) push(ctx context.Context, pusher *remote.Pusher, repository name.Repository, e Entry) (err error) {
	tag := strings.Replace(e.Image, ":", "-", 1)
	for suffix, digest := range map[string]string{".image": e.Image, ".sig": e.signature, ".att": e.attestations} {
		var image v1.Image = empty.Signatures()
		if e.Signed {
			if image, err = r.blobs.Image(digest); err != nil {
				return err
			}
		} else if suffix == ".image" {
			continue
		}
		if err := pusher.Push(ctx, repository.Tag(tag+suffix), image); err != nil {
			return err
		}
	}
	return nil
}
