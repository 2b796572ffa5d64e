package build

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"runtime"
	"slices"

	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/pinning/internal/proxy"
	"vet.invalid/vet/pinning/internal/pyproject"
	"vet.invalid/vet/pinning/internal/snapshot"
	"vet.invalid/vet/pinning/internal/tree"
)

// Where a step sees the wheels that were resolved, and those that were built here.
const (
	wheelsPath = "/srv/wheels"
	builtPath  = "/srv/built"
)

var pipEnv = []string{
	"PYTHONPATH=" + snapshot.PipPath,
	"PIP_DISABLE_PIP_VERSION_CHECK=1",
	"PIP_NO_CACHE_DIR=1",
	"PIP_NO_INPUT=1",
	"PIP_RETRIES=1",
}

func pip(python string, arguments ...string) []string {
	return append([]string{python, "-B", "-m", "pip", "--quiet"}, arguments...)
}

// wheelSet is a set of wheels that has all that each of them needs.
type wheelSet struct {
	dir       string
	filenames []string
}

// checkSize refuses wheels that no image could hold, before minutes go into installing them.
func (w wheelSet) checkSize() error {
	const gibibyte = 1 << 30
	var total float64
	for _, filename := range w.filenames {
		size, err := pyproject.UnpackedBytes(filepath.Join(w.dir, filename))
		if err != nil {
			return err
		}
		total += size
	}
	if total > tree.MaxBytes {
		return fmt.Errorf("its dependencies expand to %.1f GiB, and an image holds at most %d\n"+
			"  next: do without the largest, or submit an image of it", total/gibibyte, tree.MaxBytes/gibibyte)
	}
	return nil
}

// resolution is the wheels that a project was resolved to.
type resolution struct {
	wheels          wheelSet
	ownDistribution string // the name in the project's own wheel, if it needed a build
	Installed
}

// resolver turns requirements into wheels, building those that exist only as source.
type resolver struct {
	builder
	project     pythonProject // its Sources grow as those of its dependencies are read
	environment pyproject.Environment
	index       *proxy.PyPI
	lock        pyproject.Lock // the one that is obeyed, without the entries that turn out to be stale

	builtDir     string                 // holds the wheels that are not from an index
	origins      map[string]wheelOrigin // of each of those, by its file name
	scripts      []sandbox.Script       // the builds that made them
	triedSources map[string]string      // the packages built from an index, each with any index that it named
	own          ownSourceState
}

// resolveProject gathers the wheels that a project needs on the builder's Python.
func (b builder) resolveProject(ctx context.Context, project pythonProject) (resolution, error) {
	if !pyproject.Satisfies(b.runtime.Version, project.RequiresPython) {
		return resolution{}, fmt.Errorf("%w: %s, where this is %s\n  next: choose one with --runtime",
			errWrongPython, project.RequiresPython, b.runtime.Version)
	}
	requirements := project.RequirementsWith(project.extras)
	if len(requirements) == 0 && len(project.Unnamed) == 0 && !project.NeedsBuild {
		return resolution{}, nil
	}
	r, err := b.newResolver(project)
	if err != nil {
		return resolution{}, err
	}
	defer r.closeTrees()
	unnamed, err := r.supplyUnnamed(ctx)
	if err != nil {
		return resolution{}, err
	}
	wheels, err := r.resolve(ctx, wheelRequest{
		task:         "resolve its dependencies",
		requirements: append(requirements, unnamed...),
		isForProject: true,
	})
	if err != nil {
		return resolution{}, err
	}
	return r.lockWheels(wheels)
}

func (b builder) newResolver(project pythonProject) (*resolver, error) {
	index, err := proxy.NewPyPI()
	if err != nil {
		return nil, err
	}
	index.CutOff = project.cutOff
	builtDir, err := b.Work.Sub("built")
	if err != nil {
		return nil, err
	}
	r := &resolver{
		builder:      b,
		project:      project,
		environment:  pyproject.Environment{Python: b.runtime.Version, Machine: machineName(), Extras: project.extras},
		index:        index,
		builtDir:     builtDir,
		origins:      map[string]wheelOrigin{},
		triedSources: map[string]string{},
		own:          newOwnSourceState(),
	}
	index.Offers = r.environment.MayInstall
	if len(project.Locks) > 0 {
		r.lock = project.Locks[0]
		r.lock.Packages = maps.Clone(r.lock.Packages)
	}
	// A plug-in that depends on the server must get this server, and not the index's package of its name.
	// A project that only wraps that package names it among its own dependencies.
	if name := normalName(project.Name); name != "" && !requiresPackage(project.RequirementsWith(nil), name) {
		r.setSource(name, r.ownFolder())
	}
	return r, nil
}

func requiresPackage(requirements []string, name string) bool {
	return slices.ContainsFunc(requirements, func(text string) bool {
		requirement, _ := pyproject.ParseRequirement(text)
		return requirement.Name == name
	})
}

// machineName returns this processor as Python's markers name it.
func machineName() string {
	switch runtime.GOARCH {
	case "amd64":
		return "x86_64"
	case "arm64":
		return "aarch64"
	}
	return runtime.GOARCH
}
