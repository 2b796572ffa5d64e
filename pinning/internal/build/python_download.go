package build

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/pinning/internal/proxy"
	"vet.invalid/vet/pinning/internal/pyproject"
)

// wheelRequest asks for a set of wheels.
type wheelRequest struct {
	task         string
	requirements []string
	isForProject bool // and not for a build: so the project's lock, constraints and overrides apply
}

// resolve has pip download the wheels for some requirements. Whenever pip lacks one that can be made here, that is
// made, and pip starts again.
func (r *resolver) resolve(ctx context.Context, request wheelRequest) (wheelSet, error) {
	if err := pyproject.CheckRequirements(r.adjusted(request)); err != nil {
		return wheelSet{}, err
	}
	if err := r.supplyRequired(ctx, r.adjusted(request)); err != nil {
		return wheelSet{}, err
	}
	for {
		if err := r.checkSourceBuilds(); err != nil {
			return wheelSet{}, err
		}
		index := r.routedIndex()
		wheels, downloadErr := r.download(ctx, request, index)
		// Even a download that worked does not count if pip went without a package: it may have taken an old release
		// of another, to do without it.
		supplied, err := r.supplyUnserved(ctx, index.Unserved())
		if err != nil {
			return wheelSet{}, err
		}
		if supplied {
			continue
		}
		if downloadErr == nil {
			return wheels, nil
		}
		mended, err := r.mend(ctx, downloadErr)
		if err != nil {
			return wheelSet{}, err
		}
		if !mended {
			return wheelSet{}, downloadErr
		}
	}
}

// adjusted returns a request's requirements as pip is to get them.
func (r *resolver) adjusted(request wheelRequest) []string {
	requirements := request.requirements
	if request.isForProject {
		requirements = pyproject.Replacer(r.project.Overridden).Replace(requirements)
	}
	return pyproject.Replacer(r.byNameIfOwn).Replace(requirements)
}

// routedIndex returns the host's indexes, held to what is known by now of where each package comes from. pip reaches
// no other, so it cannot get a stranger's package in place of one that has a source of its own.
func (r *resolver) routedIndex() *proxy.PyPI {
	project := r.project
	environment := r.environment
	return r.index.Following(func(asked string) proxy.Route {
		name := normalName(asked)
		source := project.SourceOf(name, environment)
		route := proxy.Route{Indexes: project.Indexes, Hashes: project.LockedHashes(name, environment)}
		if source.Kind == pyproject.Index {
			route.Indexes = []string{source.Location}
		}
		route.Withheld = source.IsOwn()
		return route
	})
}

// download runs pip once, into a new folder.
func (r *resolver) download(ctx context.Context, request wheelRequest, index *proxy.PyPI) (wheelSet, error) {
	dir, err := r.Work.Sub("wheels")
	if err != nil {
		return wheelSet{}, err
	}
	requirements := r.adjusted(request)
	if len(requirements) == 0 { // all were excluded
		return wheelSet{dir: dir}, nil
	}
	var constraints []string
	if request.isForProject {
		constraints = r.constraints()
	}
	if err := pyproject.CheckRequirements(slices.Concat(requirements, constraints)); err != nil {
		return wheelSet{}, err
	}
	constraintsFile := filepath.Join(dir, "constraints.txt")
	if err := os.WriteFile(constraintsFile, []byte(strings.Join(constraints, "\n")), 0o644); err != nil {
		return wheelSet{}, err
	}
	if request.isForProject && len(r.project.Overrides) > 0 {
		if index.Rewriting, err = r.overriding(); err != nil {
			return wheelSet{}, err
		}
	}
	_, err = r.run(ctx, step{
		task:    request.task,
		command: append(pipDownload(), requirements...),
		dir:     "/",
		env:     pipEnv,
		mounts: []sandbox.Mount{
			{Host: dir, Path: wheelsPath, Access: sandbox.Writable},
			{Host: r.builtDir, Path: builtPath},
		},
		registry: index,
	})
	if err != nil {
		return wheelSet{}, withoutProgress(err)
	}
	return wheelsIn(dir, index.Rewriting)
}

// pipDownload is not quiet, since only then does pip say which requirements conflict.
func pipDownload() []string {
	return []string{
		"python3", "-B", "-m", "pip", "download",
		"--progress-bar=off",
		"--only-binary=:all:",
		"--index-url=" + relayURL + "/simple/",
		"--find-links=" + builtPath,
		"--constraint=" + wheelsPath + "/constraints.txt",
		"--dest=" + wheelsPath,
	}
}

// overriding returns the rewriting that puts the project's overrides into each wheel that pip looks at.
func (r *resolver) overriding() (*proxy.Rewriting, error) {
	originals, err := r.Work.Sub("originals")
	if err != nil {
		return nil, err
	}
	overridden := r.project.Overridden
	copyWheel := func(to io.Writer, wheel string) error { return pyproject.CopyWheel(to, wheel, overridden) }
	return &proxy.Rewriting{Originals: originals, Copy: copyWheel}, nil
}

// wheelsIn returns the wheels that pip left in dir. Each that was rewritten is exchanged for its original.
func wheelsIn(dir string, rewriting *proxy.Rewriting) (wheelSet, error) {
	wheels := wheelSet{dir: dir}
	files, _ := filepath.Glob(dir + "/*.whl")
	for _, file := range files {
		wheels.filenames = append(wheels.filenames, filepath.Base(file))
		if rewriting == nil {
			continue
		}
		err := os.Rename(filepath.Join(rewriting.Originals, filepath.Base(file)), file)
		if err != nil && !errors.Is(err, os.ErrNotExist) { // one that was built here has none
			return wheelSet{}, err
		}
	}
	return wheels, nil
}

var (
	noWheelFor = regexp.MustCompile(`No matching distribution found for ([^;\n]+)`)
	// pipConflict matches the lines in which pip explains a conflict.
	pipConflict = regexp.MustCompile(`The conflict is caused by:\n(?: +\S.*\n)+`)
	// conflictCause matches one of those lines, and captures its requirement.
	conflictCause = regexp.MustCompile(`(?m)^ +(?:The user requested(?: \(constraint\))?|\S+ \S+ depends on) ([^;\n]+)`)
)

// withoutProgress drops from a failed download's output all that pip said on its way.
func withoutProgress(err error) error {
	var failed *stepError
	if errors.As(err, &failed) {
		failed.result.Stdout = pipConflict.Find(failed.result.Stdout)
	}
	return err
}

// missingRequirement returns the requirement for which pip found no wheel, if that is why a step failed.
func missingRequirement(err error) string {
	if match := noWheelFor.FindStringSubmatch(failureOutput(err)); match != nil {
		return match[1]
	}
	return ""
}

// unmetRequirements returns, for each package that a failed download names, all that was asked of it at once.
func unmetRequirements(err error) []pyproject.Requirement {
	texts := []string{missingRequirement(err)}
	for _, cause := range conflictCause.FindAllStringSubmatch(failureOutput(err), -1) {
		texts = append(texts, strings.ReplaceAll(cause[1], " and ", ",")) // pip writes "a<2 and >=1"
	}
	var unmet []pyproject.Requirement
	for _, text := range texts {
		requirement, isNamed := pyproject.ParseRequirement(text)
		i := slices.IndexFunc(unmet, func(other pyproject.Requirement) bool { return other.Name == requirement.Name })
		if i >= 0 {
			unmet[i].Specifiers = strings.Trim(unmet[i].Specifiers+","+requirement.Specifiers, ",")
		} else if isNamed {
			unmet = append(unmet, requirement)
		}
	}
	return unmet
}

// mend does what may let a failed download work, and reports whether there was anything to do. It gives up a locked
// version that the project no longer allows, or builds a package that has no wheel.
func (r *resolver) mend(ctx context.Context, downloadErr error) (bool, error) {
	for _, requirement := range unmetRequirements(downloadErr) {
		if r.project.SourceOf(requirement.Name, r.environment).IsOwn() {
			continue
		}
		if r.unlockIfStale(requirement) {
			return true, nil
		}
		if built, err := r.buildFromSource(ctx, requirement); built || err != nil {
			return built, err
		}
	}
	return false, nil
}
