package build

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/pinning/internal/npmfile"
)

// nodeResolver tells where the dependencies of a workspace's packages come from.
type nodeResolver struct {
	nodeWorkspace
	app       App
	overrides npmfile.Overrides
}

func newNodeResolver(a App, workspace nodeWorkspace) nodeResolver {
	r := nodeResolver{nodeWorkspace: workspace, app: a}
	if !workspace.hasNpmLock() { // with one, the project is installed by npm, which ignores the others' overrides
		r.overrides = npmfile.ParseOverrides(workspace.written)
	}
	// npm applies its own overrides, but refuses one that differs from what the root asks for.
	r.overrides = append(npmfile.ParseOverrides(r.plainNpmOverrides()), r.overrides...)
	for i, override := range r.overrides {
		r.overrides[i].Spec = r.expand(override.Name, override.Spec)
	}
	return r
}

// plainNpmOverrides returns those of npm's overrides that hold for every version of a package, wherever it is.
func (r nodeResolver) plainNpmOverrides() map[string]string {
	plain := map[string]string{}
	for key, value := range r.npmOverrides() {
		if nested, isNested := value.(map[string]any); isNested {
			value = nested["."]
		}
		if text, isText := value.(string); isText && npmfile.OverriddenName(key, "") == key {
			plain[key] = text
		}
	}
	return plain
}

func (r nodeResolver) npmOverrides() map[string]any {
	var overrides map[string]any
	r.pkg.decodeField("overrides", &overrides)
	return overrides
}

// expand replaces a reference to the root's dependency ($lib) or to a catalog, if it leads anywhere.
func (r nodeResolver) expand(name string, spec npmfile.Spec) npmfile.Spec {
	if referred, isReference := strings.CutPrefix(spec.Text, "$"); isReference {
		for _, dependency := range r.pkg.dependencies() {
			if dependency.name == referred {
				spec = dependency.spec
			}
		}
	}
	if listed, isListed := r.catalogs[spec.Location][name]; isListed && spec.Kind == npmfile.Catalog {
		return npmfile.ParseSpec(listed)
	}
	return spec
}

// resolve returns what to install for a dependency of the package in dir. That is of the kind Registry, Git, URL or
// Removed, or else a Path that is relative to the top.
func (r nodeResolver) resolve(dir string, pkg nodePackage, dependency nodeDependency) (npmfile.Spec, error) {
	name := dependency.name
	asked := r.expand(name, dependency.spec)
	overridden := r.overrides.For(pkg.name, pkg.version, name, asked)
	if overridden.Kind == npmfile.Unknown { // such as a patch, which the report mentions
		overridden = asked
	}
	from := dir
	if overridden != dependency.spec {
		from = r.root
	}
	located, err := r.locate(from, dir, name, overridden)
	if err != nil || located.Kind != npmfile.Registry {
		return located, err
	}
	if _, isNpms := r.plainNpmOverrides()[name]; isNpms || r.hasNpmLock() {
		return located, nil
	}
	inLock, _ := filepath.Rel(path.Dir(r.lockFile), dir) // both are relative to the top
	locked := cmp.Or(r.lock.Direct(inLock, name, asked), r.lock.Direct(inLock, name, overridden))
	return npmfile.Choose(name, asked, located, locked), nil
}

// locate finds a dependency of the package in dir among the project's own files, if it is there. A path starts at
// the folder from.
func (r nodeResolver) locate(from, dir, name string, spec npmfile.Spec) (npmfile.Spec, error) {
	sibling, isSibling := r.siblings[cmp.Or(spec.Alias, name)]
	switch spec.Kind {
	case npmfile.Path:
		location, err := r.app.dependencyFolder(name, from, spec.Location)
		return npmfile.Spec{Kind: npmfile.Path, Location: location}, err
	case npmfile.Registry:
		if !isSibling || sibling == dir {
			return spec, nil
		}
		if pkg, _ := r.app.nodePackage(sibling); !npmfile.Allows(spec.Range, pkg.version) {
			return spec, badDependency(name, spec, "but the workspace has version "+pkg.version+" of it in "+sibling,
				"ask for the version that the workspace has")
		}
		return npmfile.Spec{Kind: npmfile.Path, Location: sibling}, nil
	case npmfile.Workspace:
		if !isSibling {
			return spec, badDependency(name, spec, "but no member of a workspace has that name", wholeProject)
		}
		return npmfile.Spec{Kind: npmfile.Path, Location: sibling}, nil
	case npmfile.Catalog:
		return spec, badDependency(name, spec, "but no such catalog lists it", wholeProject)
	case npmfile.Unknown:
		return spec, badDependency(name, spec, "which vet cannot install",
			"depend on a package of the registry, a git repository or a folder")
	}
	return spec, nil
}

const wholeProject = "submit the server from a whole copy of its project"

func badDependency(name string, spec npmfile.Spec, problem, next string) error {
	described := fmt.Sprintf("the dependency %s is given as %q, %s",
		name, launch.WithoutCredentials(spec.Text), problem)
	return errors.New(safetext.Clip(safetext.Line(described), 500) +
		"; vet takes no package of the registry in its place\n  next: " + next)
}

// sourceOf says where a dependency comes from, in the words of OwnSources. For the registry it returns nothing.
func sourceOf(spec npmfile.Spec) string {
	switch spec.Kind {
	case npmfile.Registry, npmfile.Catalog, npmfile.Removed:
		return ""
	case npmfile.Workspace:
		return "its workspace"
	case npmfile.Path:
		return "the path " + spec.Location
	}
	if strings.HasPrefix(spec.Text, "patch:") { // what is patched comes from the registry
		return ""
	}
	return launch.WithoutCredentials(spec.Location)
}

// allOverrides returns the overrides that are in force, with npm's nested ones as if they held everywhere.
func (r nodeResolver) allOverrides() npmfile.Overrides {
	all := slices.Clone(r.overrides)
	r.mapNpmOverrides(r.npmOverrides(), "", func(name string, spec npmfile.Spec) string {
		all = append(all, npmfile.Override{Name: name, Spec: spec})
		return ""
	})
	return all
}

// mapNpmOverrides replaces each value in npm's overrides with what change returns, and deletes it for "".
func (r nodeResolver) mapNpmOverrides(
	overrides map[string]any, parent string, change func(name string, spec npmfile.Spec) string,
) {
	for _, key := range slices.Sorted(maps.Keys(overrides)) {
		name := npmfile.OverriddenName(key, parent)
		switch value := overrides[key].(type) {
		case map[string]any:
			r.mapNpmOverrides(value, name, change)
		case string:
			if overrides[key] = change(name, r.expand(name, npmfile.ParseSpec(value))); overrides[key] == "" {
				delete(overrides, key)
			}
		}
	}
}
