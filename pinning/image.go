package pinning

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"

	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/pinning/internal/fetch"
	"vet.invalid/vet/pinning/internal/layer"
)

// adoptImage takes an image as it is, so that the digest which is signed is the publisher's.
func (p *pinner) adoptImage(ctx context.Context, t target) error {
	scratch, scratchErr := p.Work.Sub("image")
	root, err := p.Work.Sub("root")
	if err = cmp.Or(scratchErr, err); err != nil {
		return err
	}
	p.Progress("fetching the image")
	pinned := p.pinned
	if pinned.Image, err = p.fetchImage(ctx, t, scratch); err == nil {
		err = fetch.Flatten(pinned.Image, root)
	}
	if err != nil {
		return fmt.Errorf("read the image %s: %w", t.name, err)
	}
	digest, err := pinned.Image.Digest()
	if err != nil {
		return err
	}
	file, err := pinned.Image.ConfigFile()
	if err != nil {
		return err
	}
	config := file.Config
	p.listing, pinned.Resolved = digest.String(), digest.String()
	p.job.Version = cmp.Or(config.Labels["org.opencontainers.image.version"], p.job.Version)
	p.job.Description = config.Labels["org.opencontainers.image.description"]
	if p.job.Command = p.job.Manifest.Command; len(p.job.Command) == 0 {
		p.job.Command, pinned.DefaultArgs = config.Entrypoint, config.Cmd
	}
	if len(p.job.Command) == 0 {
		p.job.Command, pinned.DefaultArgs = config.Cmd, nil
	}
	pinned.Layers, pinned.Dir, pinned.ImageEnv, pinned.WholeImage = []string{root}, path.Join("/", config.WorkingDir), config.Env, true

	pinned.App = p.job.App.Name()
	if own := ownFolder(root, pinned.Dir); own != "" {
		pinned.App, p.job.Own = own, []string{"."}
	} else if _, err := os.Stat(filepath.Join(root, pinned.Dir)); err != nil {
		pinned.Dir = sandbox.Workspace
	}
	return nil
}

func (p *pinner) fetchImage(ctx context.Context, t target, scratch string) (v1.Image, error) {
	if t.local {
		p.job.Name, p.job.Version = strings.TrimSuffix(strings.TrimSuffix(filepath.Base(t.name), ".gz"), ".tar"), t.version
		return fetch.LocalImage(t.name, t.version, scratch)
	}
	reference, err := name.ParseReference(t.name)
	if err != nil {
		return nil, err
	}
	p.pinned.Origin, p.job.Name = "oci:"+reference.Context().Name(), path.Base(reference.Context().RepositoryStr())
	if tag, tagged := reference.(name.Tag); tagged {
		p.job.Version = tag.TagStr()
	}
	return fetch.RemoteImage(ctx, reference, scratch)
}

// adoptRemote pins a hosted server, whose code cannot be had: its image holds only its address.
func (p *pinner) adoptRemote(t target) (err error) {
	address, err := url.Parse(t.name)
	if err != nil || address.Hostname() == "" {
		return errors.New("a remote server is named by a URL such as https://mcp.example.com/mcp")
	}
	p.pinned.Remote, p.job.Name = t.name, address.Hostname()
	p.listing = launch.WithoutCredentials(t.name)
	p.pinned.Origin = "remote:" + p.listing
	p.pinned.Image, err = layer.Image(v1.Config{Labels: map[string]string{"org.opencontainers.image.url": p.listing}})
	return err
}
