package build

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	pep440 "github.com/aquasecurity/go-pep440-version"

	"vet.invalid/vet/internal/sandbox"
	"vet.invalid/vet/pinning/internal/proxy"
	"vet.invalid/vet/pinning/internal/snapshot"
	"vet.invalid/vet/pinning/internal/tree"
	"vet.invalid/vet/reports"
)

const (
	wheelsPath = "/srv/wheels"
	builtPath  = "/srv/built"
	// Each source distribution costs a further resolution.
	maxSourceBuilds = 12
)

var (
	pipEnv         = []string{"PYTHONPATH=" + snapshot.PipPath, "PIP_DISABLE_PIP_VERSION_CHECK=1", "PIP_NO_CACHE_DIR=1", "PIP_NO_INPUT=1", "PIP_RETRIES=1"}
	noWheelFor     = regexp.MustCompile(`No matching distribution found for ([^;\n]+)`)
	errWrongPython = errors.New("this server needs another version of Python")
)

func pip(python string, arguments ...string) []string {
	return append([]string{python, "-B", "-m", "pip", "--quiet"}, arguments...)
}

// wheelSet is a resolved set of wheels.
type wheelSet struct {
	dir   string
	files []string // as the sandbox sees them
}

// resolver turns requirements into wheels, building those that exist only as source.
type resolver struct {
	*Job
	index   *proxy.PyPI
	project pythonProject
	built   string            // the folder of wheels built here
	sources map[string]string // by normal name, the hash of what each was built from
}

func (j *Job) gatherWheels(ctx context.Context, python string, project pythonProject) (set wheelSet, err error) {
	if j.Runtime, err = j.Snapshots.Python(ctx, python, j.Manifest.Programs); err != nil {
		return set, err
	}
	if !satisfies(j.Runtime.Version, project.requiresPython) {
		return set, fmt.Errorf("%w: %s, where this is %s\n  next: install one, and set VET_PYTHON to its path", errWrongPython, project.requiresPython, j.Runtime.Version)
	}
	if len(project.requirements) == 0 && project.builtAs == nil {
		return set, nil
	}
	j.Scripts = nil
	r := &resolver{Job: j, project: project, sources: map[string]string{}}
	if r.index, err = proxy.NewPyPI(); err != nil {
		return set, err
	}
	r.index.CutOff = project.cutOff
	if r.built, err = j.Work.Sub("built"); err != nil {
		return set, err
	}
	requirements := project.requirements
	if project.builtAs != nil {
		own, err := r.buildOwnWheel(ctx)
		if err != nil {
			return set, err
		}
		requirements = append(slices.Clone(requirements), own)
	}
	if set, err = r.resolve(ctx, "resolve its dependencies", requirements, project.constraints()); err != nil {
		return set, err
	}
	return set, r.lock(set)
}

func (r *resolver) resolve(ctx context.Context, task string, requirements, constraints []string) (set wheelSet, err error) {
	if err := checkRequirements(slices.Concat(requirements, constraints)); err != nil {
		return set, err
	}
	if set.dir, err = r.Work.Sub("wheels"); err != nil {
		return set, err
	}
	if err := os.WriteFile(filepath.Join(set.dir, "constraints.txt"), []byte(strings.Join(constraints, "\n")), 0o644); err != nil {
		return set, err
	}
	download := step{
		task: task, dir: "/", env: pipEnv, registry: r.index,
		command: append(pip("python3", "download", "--only-binary=:all:", "--index-url="+relayURL+"/simple/", "--find-links="+builtPath,
			"--constraint="+wheelsPath+"/constraints.txt", "--dest="+wheelsPath), requirements...),
		mounts: []sandbox.Mount{{Host: set.dir, Path: wheelsPath, Access: sandbox.Writable}, {Host: r.built, Path: builtPath}},
	}
	for {
		if _, err = r.run(ctx, download); err == nil {
			break
		}
		missing := noWheelFor.FindStringSubmatch(failureOutput(err))
		if missing == nil || len(r.sources) >= maxSourceBuilds {
			return set, err
		}
		if built, buildErr := r.buildFromSource(ctx, missing[1]); buildErr != nil || !built {
			return set, cmp.Or(buildErr, err)
		}
	}
	files, _ := filepath.Glob(set.dir + "/*.whl")
	for _, file := range files {
		set.files = append(set.files, wheelsPath+"/"+filepath.Base(file))
	}
	return set, nil
}

// lock notes each wheel's hash, and holds it to the submission's own lock file.
func (r *resolver) lock(set wheelSet) error {
	r.Lock, r.Dependencies = "", nil
	for _, file := range set.files {
		parts := strings.Split(filepath.Base(file), "-")
		name := normalName(parts[0])
		hash, fromSource := r.sources[name]
		if !fromSource {
			var err error
			if hash, err = tree.HashFile(filepath.Join(set.dir, filepath.Base(file))); err != nil {
				return err
			}
			if err := r.checkLockedHash(name, hash); err != nil {
				return err
			}
		}
		r.Lock += fmt.Sprintf("pypi %q %q %q\n", name, parts[1], hash)
		if r.project.builtAs == nil || name != normalName(*r.project.builtAs) {
			r.Dependencies = append(r.Dependencies, reports.Package{Ecosystem: reports.PyPI, Name: name, Version: parts[1], Hash: "sha256:" + hash})
		}
	}
	return nil
}

func (r *resolver) checkLockedHash(name, hash string) error {
	if allowed := r.project.locked[name].hashes; len(allowed) > 0 && !slices.Contains(allowed, hash) {
		return fmt.Errorf("%s from the index has a hash that the lock file does not list\n  next: find out which of the two was changed", name)
	}
	return nil
}

// satisfies leaves anything that it cannot parse for pip to judge.
func satisfies(version, specifiers string) bool {
	parsed, versionErr := pep440.Parse(version)
	wanted, err := pep440.NewSpecifiers(specifiers)
	return specifiers == "" || versionErr != nil || err != nil || wanted.Check(parsed)
}

func compareVersions(a, b string) int {
	first, firstErr := pep440.Parse(a)
	second, secondErr := pep440.Parse(b)
	if firstErr != nil || secondErr != nil {
		return strings.Compare(a, b)
	}
	return first.Compare(second)
}
