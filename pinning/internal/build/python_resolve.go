package build

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/pinning/internal/proxy"
	"vet.invalid/vet/pinning/internal/snapshot"
	"vet.invalid/vet/pinning/internal/tree"
	"vet.invalid/vet/reports"
)

// Where a step sees the wheels that were resolved, and those that were built here.
const (
	wheelsPath = "/srv/wheels"
	builtPath  = "/srv/built"
)

// maxSourceBuilds bounds the wheels that are built here, since each costs a further resolution.
const maxSourceBuilds = 12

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

// resolution is the wheels that a project was resolved to.
type resolution struct {
	wheels          wheelSet
	ownDistribution string // the name in the project's own wheel, if it needed a build
	Installed
}

// resolver turns requirements into wheels, building those that exist only as source.
type resolver struct {
	builder
	index    *proxy.PyPI
	locked   pythonLock
	builtDir string            // holds the wheels that were built here
	sources  map[string]string // for each of those by normal name, the hash of what it was built from
	scripts  []sandbox.Script  // the builds that made them
}

// resolveProject gathers the wheels that a project needs on the builder's Python.
func (b builder) resolveProject(ctx context.Context, project pythonProject) (resolution, error) {
	if !satisfies(b.runtime.Version, project.requiresPython) {
		return resolution{}, fmt.Errorf("%w: %s, where this is %s\n  next: install one, and set VET_PYTHON to its path",
			errWrongPython, project.requiresPython, b.runtime.Version)
	}
	if len(project.requirements) == 0 && !project.needsBuild {
		return resolution{}, nil
	}
	r, err := b.newResolver(project)
	if err != nil {
		return resolution{}, err
	}
	requirements := slices.Clone(project.requirements)
	var ownDistribution string
	if project.needsBuild {
		name, version, err := r.buildOwnWheel(ctx)
		if err != nil {
			return resolution{}, err
		}
		ownDistribution = name
		requirements = append(requirements, name+"=="+version)
	}
	wheels, err := r.resolve(ctx, "resolve its dependencies", requirements, project.locked.constraints())
	if err != nil {
		return resolution{}, err
	}
	installed, err := r.lockWheels(wheels, ownDistribution)
	if err != nil {
		return resolution{}, err
	}
	return resolution{wheels: wheels, ownDistribution: ownDistribution, Installed: installed}, nil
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
	return &resolver{
		builder:  b,
		index:    index,
		locked:   project.locked,
		builtDir: builtDir,
		sources:  map[string]string{},
	}, nil
}

// resolve has pip download the wheels for some requirements into a new folder.
func (r *resolver) resolve(ctx context.Context, task string, requirements, constraints []string) (wheelSet, error) {
	if err := checkRequirements(slices.Concat(requirements, constraints)); err != nil {
		return wheelSet{}, err
	}
	dir, err := r.Work.Sub("wheels")
	if err != nil {
		return wheelSet{}, err
	}
	constraintsFile := filepath.Join(dir, "constraints.txt")
	if err := os.WriteFile(constraintsFile, []byte(strings.Join(constraints, "\n")), 0o644); err != nil {
		return wheelSet{}, err
	}
	download := pip("python3", "download",
		"--only-binary=:all:",
		"--index-url="+relayURL+"/simple/",
		"--find-links="+builtPath,
		"--constraint="+wheelsPath+"/constraints.txt",
		"--dest="+wheelsPath,
	)
	err = r.runBuildingWhatIsMissing(ctx, step{
		task:    task,
		command: append(download, requirements...),
		dir:     "/",
		env:     pipEnv,
		mounts: []sandbox.Mount{
			{Host: dir, Path: wheelsPath, Access: sandbox.Writable},
			{Host: r.builtDir, Path: builtPath},
		},
		registry: r.index,
	})
	if err != nil {
		return wheelSet{}, err
	}
	wheels := wheelSet{dir: dir}
	files, _ := filepath.Glob(dir + "/*.whl")
	for _, file := range files {
		wheels.filenames = append(wheels.filenames, filepath.Base(file))
	}
	return wheels, nil
}

// runBuildingWhatIsMissing runs a download. Whenever pip finds no wheel for a requirement, it builds one from
// source and runs the download again.
func (r *resolver) runBuildingWhatIsMissing(ctx context.Context, download step) error {
	for {
		_, downloadErr := r.run(ctx, download)
		missing := missingRequirement(downloadErr)
		if missing == "" || len(r.sources) >= maxSourceBuilds {
			return downloadErr
		}
		built, err := r.buildFromSource(ctx, missing)
		if err != nil {
			return err
		}
		if !built {
			return downloadErr
		}
	}
}

var noWheelFor = regexp.MustCompile(`No matching distribution found for ([^;\n]+)`)

// missingRequirement returns the requirement for which pip found no wheel, if that is why a step failed.
func missingRequirement(err error) string {
	if match := noWheelFor.FindStringSubmatch(failureOutput(err)); match != nil {
		return match[1]
	}
	return ""
}

// lockWheels notes each wheel's hash. The project's own wheel is locked with the rest, but is no dependency.
func (r *resolver) lockWheels(wheels wheelSet, ownDistribution string) (Installed, error) {
	installed := Installed{Scripts: r.scripts}
	for _, filename := range wheels.filenames {
		distribution, version := splitWheelName(filename)
		name := normalName(distribution)
		hash, err := r.wheelHash(name, filepath.Join(wheels.dir, filename))
		if err != nil {
			return Installed{}, err
		}
		installed.Lock += fmt.Sprintf("pypi %q %q %q\n", name, version, hash)
		if name != normalName(ownDistribution) {
			dependency := reports.Package{Ecosystem: reports.PyPI, Name: name, Version: version, Hash: "sha256:" + hash}
			installed.Dependencies = append(installed.Dependencies, dependency)
		}
	}
	return installed, nil
}

// wheelHash returns the hash of a downloaded wheel, once it is checked against the submission's own lock.
// A wheel that was built here goes by the hash of its source.
func (r *resolver) wheelHash(name, file string) (string, error) {
	if hash, builtHere := r.sources[name]; builtHere {
		return hash, nil
	}
	hash, err := tree.HashFile(file)
	if err != nil {
		return "", err
	}
	return hash, r.locked.checkHash(name, hash)
}

// splitWheelName returns notes_mcp and 1.0 for notes_mcp-1.0-py3-none-any.whl.
func splitWheelName(filename string) (distribution, version string) {
	distribution, rest, _ := strings.Cut(filename, "-")
	version, _, _ = strings.Cut(rest, "-")
	return distribution, version
}
