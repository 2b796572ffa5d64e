package npmfile

import (
	"regexp"
	"slices"
	"strings"
)

// The lock files that can be read.
const (
	Shrinkwrap  = "npm-shrinkwrap.json"
	PackageLock = "package-lock.json"
	pnpmLock    = "pnpm-lock.yaml"
	yarnLock    = "yarn.lock"
	bunLock     = "bun.lock"
)

// LockFiles are in order of precedence.
var LockFiles = []string{Shrinkwrap, PackageLock, pnpmLock, yarnLock, bunLock}

// UnreadLockFiles are the lock files that cannot be read.
var UnreadLockFiles = []string{"bun.lockb", "deno.lock"}

// Lock is a lock file of any package manager. The zero value locks nothing.
type Lock struct {
	Packages []Locked
	Patches  bool // it has its package manager change some packages' files

	// direct is what each folder of the project has its dependencies locked to, by name. Yarn does not tell folders
	// apart, and has byDescriptor instead, whose keys are such as lib@^1.
	direct       map[string]map[string]string
	byDescriptor map[string]string
}

// Locked is one package of a Lock.
type Locked struct {
	Name, Version string
	Integrity     string // one or more hashes such as sha512-…; Yarn 2 and later keep none that a registry knows
	Source        Spec   // of the kind Registry if the lock does not say; a registry's tarball is of the kind URL
	// Dependencies has an exact specification, such as 1.2.3 or npm:other@1.2.3, for each name. It is empty for a
	// dependency that no registry has.
	Dependencies map[string]string
}

// ParseLock reads one of LockFiles.
func ParseLock(file string, text []byte) (Lock, error) {
	switch file {
	case pnpmLock:
		return parsePnpmLock(text)
	case yarnLock:
		return parseYarnLock(text)
	case bunLock:
		return parseBunLock(text)
	}
	return parseNpmLock(text)
}

// Direct returns the exact specification for a dependency of a folder, which is relative to the lock file, or "".
func (l Lock) Direct(folder, name string, asked Spec) string {
	if l.byDescriptor != nil {
		return l.byDescriptor[descriptor(name, asked.Text)]
	}
	return l.direct[folder][name]
}

// Pin returns a git dependency at the commit to which it is locked, unless it names a commit itself.
func (l Lock) Pin(asked Spec) Spec {
	var commits []string
	for _, locked := range l.Packages {
		if locked.Source.Kind == Git && locked.Source.sameRepository(asked) {
			commits = append(commits, locked.Source.Ref)
		}
	}
	isLocked := len(slices.Compact(commits)) == 1 // of several, the lock does not say which
	if isLocked && !fullCommit.MatchString(asked.Ref) {
		asked.Ref = commits[0]
	}
	return asked
}

var fullCommit = regexp.MustCompile(`^[0-9a-f]{40}$`)

// IsFromRegistry reports whether the package has a version in some registry.
func (p Locked) IsFromRegistry() bool { return p.Source.Kind == Registry || p.Source.Kind == URL }

// Registry returns the URL of the registry that the package came from, if the lock says. For a tarball whose URL
// does not hold the package's name, it is that URL.
func (p Locked) Registry() string {
	if p.Source.Kind != URL {
		return ""
	}
	registry, _, _ := strings.Cut(p.Source.Location, "/"+p.Name+"/")
	return registry
}

// exactAs returns the specification that asks for just this package under a name, or "" if no registry has it.
func (p Locked) exactAs(name string) string {
	switch {
	case !p.IsFromRegistry() || !exactVersion.MatchString(p.Version):
		return ""
	case name != p.Name:
		return "npm:" + p.Name + "@" + p.Version
	}
	return p.Version
}

var exactVersion = regexp.MustCompile(`^\d+\.\d+\.\d+[\w.+-]*$`)
