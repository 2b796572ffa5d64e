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
	"vet.invalid/vet/pinning/internal/build"
	"vet.invalid/vet/pinning/internal/fetch"
	"vet.invalid/vet/pinning/internal/layer"
)

// adoptImage takes an image as it is, so that the digest which is signed is the publisher's.
func (p *pinner) adoptImage(ctx context.Context, t target) (built, error) {
	scratch, err := p.Work.Sub("image")
	if err != nil {
		return built{}, err
	}
	root, err := p.Work.Sub("root")
	if err != nil {
		return built{}, err
	}
	p.Progress("fetching the image")
	fetched, err := fetchImage(ctx, t, scratch)
	if err != nil {
		return built{}, fmt.Errorf("read the image %s: %w", t.name, err)
	}
	if err := fetch.Flatten(fetched.image, root); err != nil {
		return built{}, fmt.Errorf("read the image %s: %w", t.name, err)
	}
	return p.describeImage(fetched, root)
}

// fetchedImage is an image, and what its target says of it.
type fetchedImage struct {
	image     v1.Image
	name, tag string
	origin    string // the repository, if it came from a registry
}

func fetchImage(ctx context.Context, t target, scratch string) (fetchedImage, error) {
	if t.local {
		image, err := fetch.LocalImage(t.name, t.version, scratch)
		fileName := strings.TrimSuffix(filepath.Base(t.name), ".gz")
		return fetchedImage{image: image, name: strings.TrimSuffix(fileName, ".tar"), tag: t.version}, err
	}
	reference, err := name.ParseReference(t.name)
	if err != nil {
		return fetchedImage{}, err
	}
	image, err := fetch.RemoteImage(ctx, reference, scratch)
	if err != nil {
		return fetchedImage{}, err
	}
	repository := reference.Context()
	fetched := fetchedImage{
		image:  image,
		name:   path.Base(repository.RepositoryStr()),
		origin: "oci:" + repository.Name(),
	}
	if tag, isTag := reference.(name.Tag); isTag {
		fetched.tag = tag.TagStr()
	}
	return fetched, nil
}

// describeImage reads from an image, which is unpacked at root, what a build would have found out.
func (p *pinner) describeImage(fetched fetchedImage, root string) (built, error) {
	digest, err := fetched.image.Digest()
	if err != nil {
		return built{}, err
	}
	file, err := fetched.image.ConfigFile()
	if err != nil {
		return built{}, err
	}
	config := file.Config
	command, defaultArgs := imageCommand(config, p.job.Manifest.Command)
	result := build.Result{
		Name:        fetched.name,
		Version:     cmp.Or(config.Labels["org.opencontainers.image.version"], fetched.tag),
		Description: config.Labels["org.opencontainers.image.description"],
		Command:     command,
	}
	program := sandbox.Program{
		Image:       fetched.image,
		Layers:      []string{root},
		App:         p.job.App.Name(), // an empty folder
		Dir:         path.Join("/", config.WorkingDir),
		WholeImage:  true,
		DefaultArgs: defaultArgs,
		ImageEnv:    config.Env,
	}
	if own := ownFolder(root, program.Dir); own != "" {
		program.App = own
		result.Own = []string{"."}
	} else if _, err := os.Stat(filepath.Join(root, program.Dir)); err != nil {
		program.Dir = sandbox.Workspace
	}
	return built{
		Result:   result,
		origin:   fetched.origin,
		listing:  digest.String(),
		resolved: digest.String(),
		program:  program,
	}, nil
}

// imageCommand returns the manifest's command, or else the image's, and the arguments that it gets if it is given none.
func imageCommand(config v1.Config, declared []string) (command, defaultArgs []string) {
	switch {
	case len(declared) > 0:
		return declared, nil
	case len(config.Entrypoint) > 0:
		return config.Entrypoint, config.Cmd
	}
	return config.Cmd, nil
}

// ownFolder returns the host folder of an image's working folder dir, where images keep the server's own code.
// It returns nothing if that is missing, is the image's root, or lies outside the image.
func ownFolder(root, dir string) string {
	own, err := filepath.EvalSymlinks(filepath.Join(root, dir))
	if err != nil || !strings.HasPrefix(own, root+"/") {
		return ""
	}
	return own
}

// adoptRemote pins a hosted server, whose code cannot be had: its image holds only its address.
func adoptRemote(t target) (built, error) {
	address, err := url.Parse(t.name)
	if err != nil || address.Hostname() == "" {
		return built{}, errors.New("a remote server is named by a URL such as https://mcp.example.com/mcp")
	}
	publicURL := launch.WithoutCredentials(t.name)
	image, err := layer.Image(v1.Config{Labels: map[string]string{"org.opencontainers.image.url": publicURL}})
	if err != nil {
		return built{}, err
	}
	return built{
		Result:  build.Result{Name: address.Hostname()},
		origin:  "remote:" + publicURL,
		listing: publicURL,
		remote:  t.name,
		program: sandbox.Program{Image: image},
	}, nil
}
