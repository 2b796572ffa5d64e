package build

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/pinning/internal/pyproject"
	"vet.invalid/vet/pinning/internal/tree"
	"vet.invalid/vet/reports"
)

// ownFiles stands in the lock for the hash of a wheel whose source is among the files that the source digest covers.
const ownFiles = "its own files"

// wheelOrigin is what a wheel that is not from an index goes by in the lock.
type wheelOrigin struct {
	hash string         // of the archive that it is or was built from, or ownFiles
	git  *gitDependency // in place of hash
}

// constraints returns the lines that hold pip to the lock and to the project's own bounds. A package that has a source
// of its own has the version that is there.
func (r *resolver) constraints() []string {
	var lines []string
	for _, line := range slices.Concat(r.lock.Constraints(r.environment), r.project.Constraints) {
		requirement, isNamed := pyproject.ParseRequirement(line)
		if !isNamed {
			lines = append(lines, line) // to be refused
		} else if !r.project.SourceOf(requirement.Name, r.environment).IsOwn() {
			requirement.Extras = nil // pip takes none in a constraint
			lines = append(lines, requirement.String())
		}
	}
	return lines
}

// unlockIfStale drops a package from the project's lock if no locked version meets a requirement, as uv and PDM do
// when they lock again. It reports whether it did. The versions of a vet.lock are never given up.
func (r *resolver) unlockIfStale(requirement pyproject.Requirement) bool {
	versions := r.lock.Versions(requirement.Name, r.environment)
	meets := func(version string) bool { return pyproject.Satisfies(version, requirement.Specifiers) }
	if r.lock.File == "" || len(versions) == 0 || slices.ContainsFunc(versions, meets) {
		return false
	}
	delete(r.lock.Packages, requirement.Name)
	return true
}

// checkHash holds a file of the index against the lock, and against the hashes in requirements files.
func (r *resolver) checkHash(name, hash string) error {
	for _, allowed := range [][]string{r.lock.Hashes(name, r.environment), r.project.Hashes[name]} {
		if len(allowed) > 0 && !slices.Contains(allowed, hash) {
			return fmt.Errorf("%s from the index has a hash that the lock file does not list\n"+
				"  next: find out which of the two was changed", name)
		}
	}
	return nil
}

// lockWheels notes each wheel's hash or commit. A wheel of the submitted files is locked with the rest, but is not
// listed as a dependency.
func (r *resolver) lockWheels(wheels wheelSet) (resolution, error) {
	resolved := resolution{wheels: wheels, Installed: Installed{Scripts: r.scripts}}
	for _, filename := range wheels.filenames {
		distribution, version := splitWheelName(filename)
		name := normalName(distribution)
		origin, err := r.originOf(name, filepath.Join(wheels.dir, filename))
		if err != nil {
			return resolution{}, err
		}
		if origin.git != nil {
			resolved.Lock += origin.git.lockLine(name)
			resolved.Dependencies = append(resolved.Dependencies, origin.git.asPackage(reports.PyPI, name, version))
			continue
		}
		resolved.Lock += fmt.Sprintf("pypi %q %q %q\n", name, version, origin.hash)
		if name == r.own.serverName {
			resolved.ownDistribution = distribution
		}
		if origin.hash != ownFiles {
			dependency := reports.Package{Ecosystem: reports.PyPI, Name: name, Version: version}
			dependency.Hash = "sha256:" + origin.hash
			resolved.Dependencies = append(resolved.Dependencies, dependency)
		}
	}
	for _, lock := range r.project.Locks {
		if differences := r.differencesFrom(lock, resolved.Dependencies); lock.File != "" && len(differences) > 0 {
			r.lockNotObeyed(lock.File, r.whyNotObeyed(lock)+": "+safetext.List(differences, 5))
		}
	}
	return resolved, nil
}

// originOf returns what a wheel goes by. For one from the index that is its hash, once that is checked.
func (r *resolver) originOf(name, file string) (wheelOrigin, error) {
	if origin, isOffered := r.origins[filepath.Base(file)]; isOffered {
		return origin, nil
	}
	hash, err := tree.HashFile(file)
	if err != nil {
		return wheelOrigin{}, err
	}
	return wheelOrigin{hash: hash}, r.checkHash(name, hash)
}

// differencesFrom says how each dependency that was resolved differs from what a lock has.
func (r *resolver) differencesFrom(lock pyproject.Lock, dependencies []reports.Package) []string {
	var differences []string
	for _, dependency := range dependencies {
		entries := lock.For(dependency.Name, r.environment)
		resolved := dependency.Name + " " + dependency.Version
		if len(entries) == 0 {
			differences = append(differences, resolved+" is not in it")
		} else if !slices.ContainsFunc(entries, func(e pyproject.Locked) bool { return isAsLocked(dependency, e) }) {
			differences = append(differences, resolved+" is not the one that it locks")
		}
	}
	return differences
}

func isAsLocked(dependency reports.Package, locked pyproject.Locked) bool {
	hash, isFile := strings.CutPrefix(dependency.Hash, "sha256:")
	switch {
	case !isFile:
		return locked.Source.Commit != "" && strings.HasSuffix(dependency.Hash, locked.Source.Commit)
	case len(locked.Hashes) > 0:
		return slices.Contains(locked.Hashes, hash)
	}
	return locked.Version == "" || pyproject.CompareVersions(locked.Version, dependency.Version) == 0
}

func (r *resolver) whyNotObeyed(lock pyproject.Lock) string {
	if lock.File == r.lock.File {
		return "it does not fit what the project now asks for"
	}
	return r.lock.File + " came first, and the two differ"
}

// splitWheelName returns notes_mcp and 1.0 for notes_mcp-1.0-py3-none-any.whl.
func splitWheelName(filename string) (distribution, version string) {
	distribution, rest, _ := strings.Cut(filename, "-")
	version, _, _ = strings.Cut(rest, "-")
	return distribution, version
}
