package fetch

import (
	"context"
	"os"
	"path/filepath"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"vet.invalid/vet/internal/network/confine"
)

// ResolveBaseImage returns the digest that a reference of the policy stands for. A reference that
// has one needs no registry.
func ResolveBaseImage(ctx context.Context, text string) (name.Digest, error) {
	reference, err := name.ParseReference(text)
	if err != nil {
		return name.Digest{}, err
	}
	if pinned, hasDigest := reference.(name.Digest); hasDigest {
		return pinned, nil
	}
	found, err := remote.Head(reference, remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain))
	if err != nil {
		return name.Digest{}, err
	}
	return reference.Context().Digest(found.Digest.String()), nil
}

// BaseImage unpacks an image of the policy under scratch. It returns its root and its variables.
func BaseImage(ctx context.Context, reference name.Digest, scratch string) (root string, env []string, err error) {
	// The bounds in ctx are for hosts that a submitter names. An admin named this one.
	unbounded, cancel := context.WithCancel(confine.ForOwnUser(context.Background()))
	defer cancel()
	defer context.AfterFunc(ctx, cancel)()
	image, err := RemoteImage(unbounded, reference, filepath.Join(scratch, "layout"))
	if err != nil {
		return "", nil, err
	}
	file, err := image.ConfigFile()
	if err != nil {
		return "", nil, err
	}
	root = filepath.Join(scratch, "root")
	if err := os.Mkdir(root, 0o755); err != nil {
		return "", nil, err
	}
	if err := os.Chmod(root, 0o755); err != nil { // whatever the umask
		return "", nil, err
	}
	return root, file.Config.Env, Flatten(image, root)
}
