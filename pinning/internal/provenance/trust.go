package provenance

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/sigstore/sigstore-go/pkg/root"
	"github.com/sigstore/sigstore-go/pkg/tuf"
	"github.com/theupdateframework/go-tuf/v2/metadata/fetcher"

	"vet.invalid/vet/internal/files/workdir"
)

const (
	refreshAfter   = 24 * time.Hour
	trustFor       = 30 * 24 * time.Hour // a copy that cannot be refreshed may hold a key that was since withdrawn
	retryAfter     = 10 * time.Minute    // so that a firewall costs a batch of submissions one wait
	refreshTimeout = 5 * time.Second
)

// Trust says where the keys of Sigstore's authorities and logs come from.
type Trust struct {
	// Given, if set, returns a trusted_root.json, and nothing is fetched.
	Given func() ([]byte, error)
	// Cache is the folder for the root that Sigstore's TUF repository last gave.
	Cache string

	// Tests set these to a TUF repository of their own, and its first root.json.
	repository string
	anchor     []byte
}

func (t Trust) load(ctx context.Context) (*root.TrustedRoot, error) {
	read := t.Given
	if read == nil {
		read = func() ([]byte, error) { return t.publicRoot(ctx) }
	}
	encoded, err := read()
	if err != nil {
		return nil, fmt.Errorf("there is no trusted root (provenance.trusted_root in the policy): %w", err)
	}
	trusted, err := root.NewTrustedRootFromJSON(encoded)
	if err != nil {
		return nil, fmt.Errorf("read the trusted root: %w", err)
	}
	return trusted, nil
}

// publicRoot returns the cached root, after refreshing it if that is due and can be done.
func (t Trust) publicRoot(ctx context.Context) ([]byte, error) {
	if err := os.MkdirAll(t.Cache, 0o700); err != nil {
		return nil, err
	}
	unlock, err := workdir.Lock(t.Cache, true)
	if err != nil {
		return nil, err
	}
	defer unlock()
	kept := filepath.Join(t.Cache, "trusted_root.json")
	if !isYounger(kept, refreshAfter) {
		if err := t.refresh(ctx, kept); err != nil && !isYounger(kept, trustFor) {
			return nil, err
		}
	}
	return os.ReadFile(kept)
}

// refresh writes the repository's root to a file, unless the last attempt failed only a short while ago.
func (t Trust) refresh(ctx context.Context, file string) error {
	failure := filepath.Join(t.Cache, "failed")
	if isYounger(failure, retryAfter) {
		return errors.New("fetching Sigstore's failed a few minutes ago")
	}
	encoded, err := t.download(ctx)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil {
		noteErr := os.WriteFile(failure, []byte(err.Error()+"\n"), 0o600)
		return errors.Join(fmt.Errorf("fetch Sigstore's: %w", err), noteErr)
	}
	if err := os.WriteFile(file+".new", encoded, 0o600); err != nil {
		return err
	}
	return os.Rename(file+".new", file)
}

// download follows the TUF repository's signatures, from the keys that are built into sigstore-go, to its root.
func (t Trust) download(ctx context.Context) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, refreshTimeout)
	defer cancel()
	bounded := fetcher.NewDefaultFetcher()
	bounded.SetHTTPClient(clientFunc(func(request *http.Request) (*http.Response, error) {
		return http.DefaultClient.Do(request.WithContext(ctx))
	}))
	options := tuf.DefaultOptions().WithCachePath(t.Cache).WithFetcher(bounded)
	options.RepositoryBaseURL = cmp.Or(t.repository, options.RepositoryBaseURL)
	if t.anchor != nil {
		options.Root = t.anchor
	}
	client, err := tuf.New(options)
	if err != nil {
		return nil, err
	}
	return client.GetTarget("trusted_root.json")
}

// clientFunc is how a context reaches the requests of the TUF client, which takes none.
type clientFunc func(*http.Request) (*http.Response, error)

func (f clientFunc) Do(request *http.Request) (*http.Response, error) { return f(request) }

func isYounger(file string, age time.Duration) bool {
	info, err := os.Stat(file)
	return err == nil && time.Since(info.ModTime()) < age
}
