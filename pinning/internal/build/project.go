package build

import (
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/pinning/internal/proxy"
)

// Needs is what a submitted folder, the member, needs of the project around it. Each path is relative to the top:
// the highest folder that may be read. A member that needs no folder or file outside itself stands alone.
type Needs struct {
	Folders []string // copied whole
	Files   []string // copied if they exist
	OwnSources
}

// OwnSources are the packages that a project does not take from the package registry. The package proxy withholds
// them, since anyone may have published a package of the same name.
type OwnSources struct {
	// Names says where each package comes from, in words such as "the folder packages/lib".
	Names map[string]string `json:"names,omitempty"`
	// Registries has the URL of each registry that the project names, by scope. "" is the default registry.
	Registries map[string]string `json:"registries,omitempty"`
}

func newOwnSources() OwnSources {
	return OwnSources{Names: map[string]string{}, Registries: map[string]string{}}
}

// addName notes where a package comes from, unless that is known already. An empty source is the registry.
func (s OwnSources) addName(name, source string) {
	if name != "" && source != "" && s.Names[name] == "" {
		s.Names[name] = source
	}
}

// add takes in what other says of the names and scopes of which s says nothing.
func (s OwnSources) add(other OwnSources) {
	for name, source := range other.Names {
		s.addName(name, source)
	}
	for scope, address := range other.Registries {
		s.addRegistry(scope, address)
	}
}

// addRegistry notes the first registry of a scope. A private one counts for more than the public one.
func (s OwnSources) addRegistry(scope, address string) {
	if known := s.Registries[scope]; known == "" || proxy.IsPublicNpm(known) {
		s.Registries[scope] = launch.WithoutCredentials(address)
	}
}

// NeedsOf returns what the folder member needs of the tree around it. command is the one in the member's manifest.
func (a App) NeedsOf(member string, command []string) (Needs, error) {
	folder, err := a.sub(member)
	if err != nil {
		return Needs{}, err
	}
	defer folder.Close()
	switch folder.language(command) {
	case nodeLanguage:
		return a.nodeNeeds(member, command)
	case pythonLanguage:
		return a.pythonNeeds(member, command)
	case goLanguage:
		return a.goNeeds(member)
	}
	return Needs{}, nil
}

// sub opens a folder of a. The caller closes it.
func (a App) sub(dir string) (App, error) {
	root, err := a.OpenRoot(path.Clean(dir))
	return App{Root: root}, err
}

// ancestors returns a relative path and each folder above it, the nearest first: a/b, a and ".".
func ancestors(dir string) []string {
	dir = path.Clean(dir)
	all := []string{dir}
	for dir != "." {
		dir = path.Dir(dir)
		all = append(all, dir)
	}
	return all
}

// Within reports whether the relative path name is dir, or lies below it.
func Within(name, dir string) bool {
	return dir == "." || name == dir || strings.HasPrefix(name, dir+"/")
}

// dependencyFolder returns where in a the dependency name lies, which the folder from gives as a relative path.
// It may be a file, such as an archive.
func (a App) dependencyFolder(name, from, relative string) (string, error) {
	dir := path.Join(from, strings.ReplaceAll(relative, `\`, "/"))
	described := safetext.Line(name + " comes from " + relative)
	if path.IsAbs(relative) || strings.HasPrefix(relative, "~") || !filepath.IsLocal(dir) {
		return "", fmt.Errorf("the dependency %s, which lies outside the project\n"+
			"  next: put both in one git repository, and name the dependency by a relative path", described)
	}
	if _, err := a.Stat(dir); err != nil {
		return "", fmt.Errorf("the dependency %s, which is not there\n"+
			"  next: submit the server from a whole copy of its project", described)
	}
	return dir, nil
}

// matchFolders returns the folders and links below root that some patterns match, in order of name. A pattern may
// hold **, and one that starts with ! excludes. Installed packages and hidden folders match no wildcard.
func (a App) matchFolders(root string, patterns []string) []string {
	var include, exclude []string
	for _, pattern := range patterns {
		if negated, isNegated := strings.CutPrefix(pattern, "!"); isNegated {
			exclude = append(exclude, path.Clean(negated))
		} else {
			include = append(include, path.Clean(pattern))
		}
	}
	var folders []string
	_ = fs.WalkDir(a.FS(), root, func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || dir == root || entry.Type().IsRegular() {
			return nil //nolint:nilerr // a folder that cannot be listed is matched as any other, and fails when read
		}
		name := strings.TrimPrefix(dir, root+"/")
		isSpeltOut := slices.ContainsFunc(include, func(pattern string) bool { return Within(pattern, name) })
		isHidden := !isSpeltOut && (entry.Name() == "node_modules" || strings.HasPrefix(entry.Name(), "."))
		if !isHidden && matchesAny(include, name) && !matchesAny(exclude, name) {
			folders = append(folders, dir)
		}
		if entry.IsDir() && (isHidden || !mayMatchBelow(include, name)) {
			return fs.SkipDir
		}
		return nil
	})
	return folders
}

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matches, _ := doublestar.Match(pattern, name)
		return matches
	})
}

// mayMatchBelow reports whether a pattern could match something deeper than the folder name.
func mayMatchBelow(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		return strings.Contains(pattern, "**") || strings.Count(pattern, "/") > strings.Count(name, "/")
	})
}
