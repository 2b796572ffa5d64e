package registry

import (
	"context"
	"net/http"
	"time"

	"github.com/google/go-containerregistry/pkg/v1/remote"

	"vet.invalid/vet/registry/internal/distribution"
	"vet.invalid/vet/registry/internal/store"
)

// ServedRepository is the path under which Distribution serves what Publish would push.
const ServedRepository = distribution.ServedRepository

// Mirror is this machine's copy of what a registry has published. It trusts nothing but its keys.
type Mirror = distribution.Mirror

// OpenMirror opens the copy of a repository that is kept under home. trusted are public keys in PEM.
// A list of approvals is good for maxAge after it was signed. options are added to those with which it pulls.
func OpenMirror(
	home, repository string, trusted []string, maxAge time.Duration, options ...remote.Option,
) (*Mirror, error) {
	return distribution.OpenMirror(home, repository, trusted, maxAge, options...)
}

// RepositoryOf is where a server's images are published, under the base.
// It keeps apart names that differ only in characters that a repository's name cannot hold.
func RepositoryOf(server string) string { return store.RepositoryOf(server) }

// Publish copies the approved images, their signatures and a freshly signed list of them to an OCI registry.
// It returns how many are approved.
func (r *Registry) Publish(ctx context.Context, repository string) (approved int, err error) {
	return r.publisher().Publish(ctx, repository)
}

// Distribution serves the approved images, their signatures and the signed list of them, under /v2/.
func (r *Registry) Distribution() http.Handler { return r.publisher().Handler() }

func (r *Registry) publisher() distribution.Publisher {
	return distribution.Publisher{Store: r.store, Authority: r.decisions, Keys: r.keys}
}
