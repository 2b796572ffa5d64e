package pyproject

import (
	"errors"
	"path"
	"slices"
	"strings"
)

// Lock is a lock file. It has several entries for a package whose version depends on the platform.
type Lock struct {
	File     string
	Packages map[string][]Locked
}

// Locked is one version of a package in a lock.
type Locked struct {
	Version string
	Marker  string
	Hashes  []string // the SHA-256 of each of its files
	Needs   []string // the names of its dependencies, if the lock says
	Source  Source   // the zero value if the lock does not say
}

// NewLock returns a lock with no packages.
func NewLock(file string) Lock { return Lock{File: file, Packages: map[string][]Locked{}} }

// Add adds one version of a package.
func (l Lock) Add(name string, locked Locked) {
	l.Packages[NormalName(name)] = append(l.Packages[NormalName(name)], locked)
}

// For returns the entries of a package that may apply in an environment.
func (l Lock) For(name string, environment Environment) []Locked {
	all := l.Packages[name]
	isForOthers := func(locked Locked) bool { return !environment.Holds(locked.Marker) }
	if fitting := slices.DeleteFunc(slices.Clone(all), isForOthers); len(fitting) > 0 {
		return fitting
	}
	return all
}

// Versions returns the versions of a package that the lock allows. None means any.
func (l Lock) Versions(name string, environment Environment) []string {
	var versions []string
	for _, locked := range l.For(name, environment) {
		if locked.Version != "" && !slices.Contains(versions, locked.Version) {
			versions = append(versions, locked.Version)
		}
	}
	return versions
}

// Hashes returns the hashes that a package's file may have. None means any.
func (l Lock) Hashes(name string, environment Environment) []string {
	var hashes []string
	for _, locked := range l.For(name, environment) {
		hashes = append(hashes, locked.Hashes...)
	}
	return hashes
}

// Constraints returns the lines that hold pip to the locked versions. Where a lock leaves several for one package,
// the choice is pip's and the hashes bound it.
func (l Lock) Constraints(environment Environment) []string {
	var lines []string
	for _, name := range sortedKeys(l.Packages) {
		versions := l.Versions(name, environment)
		if len(versions) == 1 {
			lines = append(lines, name+"=="+versions[0])
		} else if len(versions) > 1 {
			highest, _, _ := strings.Cut(slices.MaxFunc(versions, CompareVersions), "+") // "<=" takes no local part
			lines = append(lines, name+"<="+highest)
		}
	}
	return lines
}

// lockFormats lists the lock files, from the one that is obeyed first.
var lockFormats = []struct {
	pattern string
	read    func(at place, text []byte) (Lock, error)
}{
	{"uv.lock", readTOMLLock},
	{"poetry.lock", readTOMLLock},
	{"pdm.lock", readTOMLLock},
	{"Pipfile.lock", readPipfileLock},
	{"pylock.toml", readPylock},
	{"pylock.*.toml", readPylock},
	{"*.py.lock", readTOMLLock},
	{"requirements.lock", readRequirementsLock},
}

// condaLocks pin packages of conda's channels, which are not those of the index.
var condaLocks = []string{"pixi.lock", "conda-lock.yml"}

// hasLock reports whether a folder holds a lock file that can be obeyed.
func (r *reader) hasLock(dir string) bool {
	for _, format := range lockFormats {
		if len(r.namesIn(dir, format.pattern)) > 0 {
			return true
		}
	}
	return false
}

// addLocks reads the lock files of the workspace, and then any in the project's own folder.
func (r *reader) addLocks() error {
	var faults []error
	for _, dir := range slices.Compact([]string{r.Workspace, r.folder}) {
		for _, format := range lockFormats {
			for _, name := range r.namesIn(dir, format.pattern) {
				text, err := r.read(path.Join(dir, name))
				if err != nil {
					return err
				}
				lock, err := format.read(r.at(dir, name), text)
				faults = append(faults, faultIn(path.Join(dir, name), err))
				r.Locks = append(r.Locks, lock)
			}
		}
	}
	for _, name := range condaLocks {
		if file := path.Join(r.folder, name); r.has(file) {
			r.Unread = append(r.Unread, file)
		}
	}
	isOnlyList := len(r.Requirements) == 0 && !r.NeedsBuild && !r.has(path.Join(r.folder, "pyproject.toml"))
	if isOnlyList && len(r.Locks) > 0 {
		r.Requirements = r.Locks[0].requirements()
	}
	return errors.Join(faults...)
}

// requirements returns one for each locked package, for a folder in which no other file lists any.
func (l Lock) requirements() []string {
	var requirements []string
	for _, name := range sortedKeys(l.Packages) {
		for _, locked := range l.Packages[name] {
			requirements = append(requirements, Requirement{Name: name, Marker: locked.Marker}.String())
		}
	}
	return requirements
}

// SourceOf returns where a package comes from in an environment, or the zero Source if from the project's indexes.
// The project's word counts before a lock's, but a lock that agrees with it adds the commit or the hashes.
func (p Project) SourceOf(name string, environment Environment) Source {
	locked := p.lockedSource(name, environment)
	for _, declared := range p.Sources[name] {
		if !environment.Holds(declared.Marker) {
			continue
		}
		agrees := declared.Kind == locked.Kind && isSameAddress(declared.Location, locked.Location)
		if agrees && locked.pins(declared.Ref) {
			declared.Commit = locked.Commit
			if len(declared.Hashes) == 0 {
				declared.Hashes = locked.Hashes
			}
		}
		return declared
	}
	return locked
}

// LockedHashes returns every hash that the project's locks and requirements files give a package.
func (p Project) LockedHashes(name string, environment Environment) []string {
	hashes := slices.Clone(p.Hashes[name])
	for _, lock := range p.Locks {
		hashes = append(hashes, lock.Hashes(name, environment)...)
	}
	return hashes
}

// pins reports whether a locked source is what a branch, tag or commit was resolved to.
func (s Source) pins(ref string) bool {
	if commitID.MatchString(ref) {
		return strings.HasPrefix(s.Commit, ref)
	}
	return s.Ref == ref || s.Ref == "" || s.Ref == "HEAD"
}

// lockedSource returns the source that the first lock to know a package gives it.
func (p Project) lockedSource(name string, environment Environment) Source {
	for _, lock := range p.Locks {
		entries := lock.For(name, environment)
		if len(entries) == 0 {
			continue
		}
		// Where the lock leaves a choice, the public index is the last.
		isOwn := func(locked Locked) bool { return !isSameAddress(locked.Source.Location, PublicIndex) }
		chosen := entries[max(0, slices.IndexFunc(entries, isOwn))]
		chosen.Source.Hashes = chosen.Hashes
		return chosen.Source
	}
	return Source{}
}

// sha256Hashes returns ab12 for sha256:ab12, and nothing for a hash of another kind.
func sha256Hashes(hashes ...string) []string {
	var sums []string
	for _, hash := range hashes {
		if sum, isSHA256 := strings.CutPrefix(hash, "sha256:"); isSHA256 {
			sums = append(sums, sum)
		}
	}
	return sums
}
