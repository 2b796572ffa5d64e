package pinning

import (
	"context"
	"errors"
	"fmt"
	"path"

	"vet.invalid/vet/internal/network/confine"
	"vet.invalid/vet/pinning/internal/build"
)

var errNoDockerfiles = errors.New("a service builds no Dockerfile\n  " + build.BuildItYourself)

// usualDockerfile returns the name of the Dockerfile in the server's folder, if it has one.
func (p *pinner) usualDockerfile() (name string, found bool) {
	for _, name := range []string{"Dockerfile", "Containerfile"} {
		if _, err := p.job.App.Stat(path.Join(p.job.Member, name)); err == nil {
			return name, true
		}
	}
	return "", false
}

// buildDockerfile builds a Dockerfile among the files in the job's App, of which listing is the list.
func (p *pinner) buildDockerfile(ctx context.Context, file, listing, name string) (built, error) {
	// The daemon's own images are open to a build, and a service's may be anyone's.
	if confine.Applies(ctx) || p.OpenImageBuilder == nil {
		return built{}, errNoDockerfiles
	}
	builder, err := p.OpenImageBuilder(ctx)
	if err != nil {
		return built{}, fmt.Errorf("a Dockerfile needs Docker: %w", err)
	}
	image, err := p.job.Dockerfile(ctx, builder, file)
	if err != nil {
		return built{}, err
	}
	if err := p.openEmptyApp(); err != nil {
		return built{}, err
	}
	server, err := p.adoptImage(ctx, localImageTarget(image.Archive, ""))
	if err != nil {
		return built{}, err
	}
	server.Name = name
	server.Lock = image.Lock
	server.listing = listing + fmt.Sprintf("dockerfile %q\n", file)
	server.resolved = ""
	return server, nil
}
