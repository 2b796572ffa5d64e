package sandbox

import (
	"context"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

// ImageBuilder builds Dockerfiles.
type ImageBuilder interface {
	// BaseImage returns the id by which a Dockerfile can name an image. It calls fetch
	// unless the builder has an image under that reference already.
	BaseImage(ctx context.Context, reference string, fetch func() (v1.Image, error)) (id string, err error)
	// BuildImage runs a build to its end. As with a Runner, one that failed is told by the Result.
	BuildImage(ctx context.Context, build ImageBuild) (Result, error)
}

// ImageBuild is one build of a Dockerfile, and all that it may see.
type ImageBuild struct {
	Context    string // a tar file with the Dockerfile, and the files that it may copy
	Dockerfile string // its name in there
	Label      string // every stage has this label, by which what the build left is removed
	Relay      string // a Unix socket on the host: the only way out of its commands
	Limits     Limits
	Archive    string // the file to save the image as
}
