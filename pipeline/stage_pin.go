package pipeline

import (
	"cmp"
	"context"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"vet.invalid/vet/dynamic"
	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/internal/network/confine"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/pinning"
	"vet.invalid/vet/reports"
)

// pinnedServer is a server fixed as an image, with what the registry will call it and how it is to be started.
type pinnedServer struct {
	*pinning.Pinned
	identity
	imageDigest  string
	launch       *launch.Plan // before the run has amended it
	headers      []string     // to send to a hosted server
	seed         uint64       // of the run's made-up values
	asReleased   bool
	mayUseSignIn bool
	// skipsVariants is set to run again what a release vetted that looked for none. The gateway shows none of its.
	skipsVariants bool
	isBrief       bool
	took          time.Duration
	builds        []*dynamic.Observation // of the scripts whose output is in the image
	// mayBeSupplied says that its run may end early if it lacks a program, since another will follow.
	mayBeSupplied bool
}

// identity is what a server is known by in the registry.
type identity struct{ name, version, source, owner string }

func (p pinnedServer) isHosted() bool { return p.Remote != "" }

// pin fetches and builds a submission's target.
func (e *examiner) pin(ctx context.Context, s submission) (pinnedServer, error) {
	builds := e.newBuildWatcher(s)
	options := e.pinningOptions(s)
	options.Watcher = builds
	pinned, err := pinning.Pin(ctx, s.Target, options)
	if err != nil {
		return pinnedServer{}, err
	}
	digest, err := pinned.Image.Digest()
	if err != nil {
		return pinnedServer{}, err
	}
	plan := launch.New(pinned.Program, pinned.Manifest, s.Env, s.Args)
	if s.earlier != nil {
		plan.Reshape(s.earlier.Shapes)
	}
	server := pinnedServer{
		Pinned:       pinned,
		identity:     identify(s, pinned),
		imageDigest:  digest.String(),
		launch:       plan,
		headers:      s.Headers,
		mayUseSignIn: s.MayUseSignIn || s.earlier == nil && !confine.Applies(ctx),
		seed:         s.Seed,
		asReleased:   s.asReleased,
		builds:       builds.seen,
		took:         e.journal.Phase("pin", e.began),
	}
	return server, checkName(server.name)
}

func (e *examiner) pinningOptions(s submission) pinning.Options {
	options := pinning.Options{
		Sandbox:    e.sandboxes,
		Limits:     e.limits.ForBuild(),
		Work:       e.work,
		Cache:      e.cache,
		Helper:     e.helper,
		Private:    []string{string(e.home), e.home.Cache()},
		Progress:   e.progress,
		Downloaded: e.journal.Downloaded,
		AsReleased: s.asReleased,
		AsFiles:    s.asFiles,
		Extras:     s.lacks.extras,
		Runtimes:   s.runtimeRequest(),
		Sources:    e.sources,
	}
	options.OpenImageBuilder = e.sandboxes.openImageBuilder
	if e.sigstore != nil {
		options.TrustedRoot = e.sigstore.read
	}
	if s.lock != nil {
		options.Pins = s.lock.Pins()
		options.PinnedFor = s.lock.Target
	}
	if s.earlier != nil && s.earlier.Manifest.Source != "" {
		options.Manifest = s.earlier.Manifest
	}
	return options
}

// identify takes the request's word over the package's.
func identify(s submission, pinned *pinning.Pinned) identity {
	id := identity{
		name:    cmp.Or(s.Name, pinned.Name),
		version: safetext.Clip(pinned.Version, 100),
		source:  pinned.Origin,
		owner:   safetext.Clip(cmp.Or(s.Owner, pinned.Manifest.Owner, s.DefaultOwner), 200),
	}
	if s.isUpload(pinned) {
		id.source = s.uploadedAs
	}
	return id
}

// unpack takes the place of pin for an image that is stored already. old is its entry's report.
func (e *examiner) unpack(s submission, image v1.Image, old *reports.Report) (pinnedServer, error) {
	earlier := s.earlier
	program, err := pinning.Unpack(image, earlier.Program, e.cache, &e.work.Holds)
	if err != nil {
		return pinnedServer{}, err
	}
	return pinnedServer{
		Pinned: &pinning.Pinned{
			Name:         earlier.Name,
			Description:  earlier.Description,
			Manifest:     earlier.Manifest,
			Contents:     old.Contents,
			SourceDigest: old.Digests.Source,
			Program:      program,
		},
		identity:      identity{name: old.Name, version: old.Version, source: old.Source, owner: old.Owner},
		imageDigest:   old.Digests.Image,
		launch:        launch.Resume(program, old.Launch, earlier.Shapes),
		seed:          s.Seed,
		skipsVariants: old.Variants == nil,
		isBrief:       s.isBrief,
	}, nil
}
