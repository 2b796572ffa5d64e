package client

import (
	"context"
	"net/http"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"vet.invalid/vet/registry"
	"vet.invalid/vet/service/internal/wire"
)

// Mirror returns this machine's copy of the service's approvals, which must be signed by one of keys.
func (c *Client) Mirror(home string, keys []string, maxAge time.Duration) (*registry.Mirror, error) {
	repository := c.base.Host + "/" + registry.ServedRepository
	credentials := keychain{host: c.base.Host, tokens: c.tokens}
	return registry.OpenMirror(home, repository, keys, maxAge,
		remote.WithAuthFromKeychain(credentials), remote.WithTransport(c.transport))
}

// UploadLog sends the service those audit records of a gateway's own registry that it does not have yet.
func (c *Client) UploadLog(ctx context.Context, local *registry.Registry) error {
	return local.Upload(ctx, func(spool registry.Spool) (int64, error) {
		length, err := callJSON[wire.Length](ctx, c, http.MethodPost, "/audit/spools", spool)
		if err != nil {
			return 0, err
		}
		return length.Records, nil
	})
}

// keychain gives the token for OCI pulls from the service, and for no other host.
type keychain struct {
	host   string
	tokens *tokenSource
}

// Resolve implements authn.Keychain.
func (k keychain) Resolve(target authn.Resource) (authn.Authenticator, error) {
	token, err := k.tokens.token(context.Background())
	if err != nil {
		return nil, err
	}
	if token == "" || target.RegistryStr() != k.host {
		return authn.Anonymous, nil
	}
	return &authn.Basic{Username: "vet", Password: token}, nil
}
