package build

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/pinning/internal/proxy"
	"vet.invalid/vet/pinning/internal/pyproject"
)

// A package that has a source of its own is withheld from pip's index. To supply it is to put its wheel where pip
// finds it all the same.

// maxOwnSources bounds the packages that are supplied, each of which may be built.
const maxOwnSources = 100

// ownSourceState is what a resolver remembers of the packages that have a source of their own.
type ownSourceState struct {
	supplied   map[string]bool          // by name; false while it is being built
	trees      map[*os.Root]fetchedTree // those in which their paths lie
	checkouts  map[string]*os.Root      // by address and commit or ref
	serverName string                   // the name in the server's own wheel, if that was built
}

func newOwnSourceState() ownSourceState {
	return ownSourceState{
		supplied:  map[string]bool{},
		trees:     map[*os.Root]fetchedTree{},
		checkouts: map[string]*os.Root{},
	}
}

// closeTrees closes the trees that were fetched. App is the job's to close.
func (r *resolver) closeTrees() {
	for root := range r.own.trees {
		if root != r.App.Root {
			_ = root.Close()
		}
	}
}

// ownFolder returns the submitted project as a source.
func (r *resolver) ownFolder() pyproject.Source {
	return pyproject.Source{Kind: pyproject.Path, Tree: r.App.Root, Location: path.Clean(r.Member), File: "the project"}
}

// setSource changes a copy of the table of sources, since the proxy of an earlier step may still be reading it.
func (r *resolver) setSource(name string, sources ...pyproject.Source) {
	table := map[string][]pyproject.Source{}
	maps.Copy(table, r.project.Sources)
	table[name] = sources
	r.project.Sources = table
}

// adoptSources takes the sources that a dependency gives its own dependencies, unless the project has others for them.
func (r *resolver) adoptSources(dependency pyproject.Project) {
	for name, sources := range dependency.Sources {
		if r.declaresSource(name) || name == normalName(r.project.Name) {
			continue
		}
		sources = slices.Clone(sources)
		for i, source := range sources {
			// Which of the dependency's extras are installed is pip's to find, so any may be.
			if len(pyproject.ExtrasIn(source.Marker)) > 0 {
				sources[i].Marker = ""
			}
		}
		r.setSource(name, sources...)
	}
}

// declaresSource reports whether a package has a source that applies here, besides any in a lock.
func (r *resolver) declaresSource(name string) bool {
	applies := func(source pyproject.Source) bool { return r.environment.Holds(source.Marker) }
	return slices.ContainsFunc(r.project.Sources[name], applies)
}

// byNameIfOwn is a Replacer that drops the URL and the versions from a requirement whose source says all that.
func (r *resolver) byNameIfOwn(requirement pyproject.Requirement) ([]string, bool) {
	isPlain := requirement.Specifiers == "" && requirement.URL == ""
	if isPlain || !r.project.SourceOf(requirement.Name, r.environment).IsOwn() {
		return nil, false
	}
	requirement.Specifiers = ""
	return []string{requirement.String()}, true
}

// supplyUnnamed supplies the packages whose names only their wheels can tell, and returns a requirement for each. The
// server itself is one, if it needs a build.
func (r *resolver) supplyUnnamed(ctx context.Context) ([]string, error) {
	unnamed := slices.Clone(r.project.Unnamed)
	if r.project.NeedsBuild {
		unnamed = append(unnamed, pyproject.UnnamedRequirement{Source: r.ownFolder(), Extras: r.project.extras})
	}
	if len(unnamed) > maxOwnSources {
		return nil, errTooManyOwnSources
	}
	var requirements []string
	for _, wanted := range unnamed {
		if !r.environment.Holds(wanted.Marker) {
			continue
		}
		made, err := r.wheelsFrom(ctx, "", wanted.Source)
		if err != nil {
			return nil, err
		}
		name := pyproject.PackageOfFile(filepath.Base(made.files[0]))
		r.setSource(name, wanted.Source)
		if err := r.offer(name, wanted.Source, made); err != nil {
			return nil, err
		}
		requirements = append(requirements, pyproject.Requirement{Name: name, Extras: wanted.Extras}.String())
	}
	return requirements, nil
}

var errTooManyOwnSources = fmt.Errorf("more than %d dependencies have a source of their own\n"+
	"  next: depend on packages of the index", maxOwnSources)

// supplyRequired supplies those of some requirements that have a source of their own. pip would ask for each in time,
// but would have to start again for it.
func (r *resolver) supplyRequired(ctx context.Context, requirements []string) error {
	withoutExtras := r.environment
	withoutExtras.Extras = nil
	for _, text := range requirements {
		requirement, _ := pyproject.ParseRequirement(text)
		if !withoutExtras.Holds(requirement.Marker) || !r.project.SourceOf(requirement.Name, r.environment).IsOwn() {
			continue
		}
		if _, err := r.supply(ctx, requirement.Name); err != nil {
			return err
		}
	}
	return nil
}

// supplyUnserved supplies the packages that pip asked for in vain, and reports whether any is new.
func (r *resolver) supplyUnserved(ctx context.Context, unserved []proxy.Unserved) (anyNew bool, err error) {
	for _, wanted := range unserved {
		if wanted.Index != "" {
			return false, errForeignIndex(wanted)
		}
		isNew, err := r.supply(ctx, normalName(wanted.Project))
		if err != nil {
			return false, err
		}
		anyNew = anyNew || isNew
	}
	return anyNew, nil
}

func errForeignIndex(wanted proxy.Unserved) error {
	name := safetext.Line(wanted.Project)
	if wanted.Index == pyproject.NoIndex {
		return fmt.Errorf("the dependency %s is in none of the project's own indexes or folders, "+
			"and the project turns off the public index\n  next: publish it there, or give it a source", name)
	}
	return fmt.Errorf("the project looks for the dependency %s in %s, which is not one of this machine's indexes, "+
		"and a package of that name elsewhere may be a stranger's\n"+
		"  next: if you trust that index, add it to PIP_EXTRA_INDEX_URL or pip.conf; "+
		"if the package is public, lock it with its hashes", name, safetext.Clip(safetext.Line(wanted.Index), 200))
}

// supply makes a package's wheel from its own source, unless that has been done. It reports whether it did.
func (r *resolver) supply(ctx context.Context, name string) (isNew bool, err error) {
	source := r.project.SourceOf(name, r.environment)
	isDone, isKnown := r.own.supplied[name]
	switch {
	case isDone:
		return false, nil
	case isKnown:
		return false, errNoSource(name, source, "but it is needed for its own build", "take it out of that circle")
	case len(r.own.supplied) >= maxOwnSources:
		return false, errTooManyOwnSources
	}
	r.own.supplied[name] = false
	made, err := r.wheelsFrom(ctx, name, source)
	if err != nil {
		return false, err
	}
	if err := r.offer(name, source, made); err != nil {
		return false, err
	}
	metadata, err := pyproject.WheelMetadata(filepath.Join(r.builtDir, filepath.Base(made.files[0])))
	if err != nil {
		return false, err
	}
	return true, r.supplyRequired(ctx, metadata.Values("Requires-Dist"))
}

// offer lets pip find a package's wheels.
func (r *resolver) offer(name string, source pyproject.Source, made madeWheels) error {
	for _, wheel := range made.files {
		if actual := pyproject.PackageOfFile(filepath.Base(wheel)); actual != name {
			return errNoSource(name, source, "but the package there is called "+actual,
				"correct the name or the source")
		}
		if err := r.offerWheel(wheel, made.origin, made.tree); err != nil {
			return err
		}
	}
	r.own.supplied[name] = true
	if r.isOwnFolder(source) {
		r.own.serverName = name
	}
	return nil
}

func (r *resolver) isOwnFolder(source pyproject.Source) bool {
	return source.Kind == pyproject.Path && source.Tree == r.App.Root && source.ProjectFolder() == path.Clean(r.Member)
}

// offerWheel moves a wheel to where pip finds it. The project's overrides are written into it, and each URL that it
// asks for becomes a source, since pip would run the code there. tree is what it was built from, if anything.
func (r *resolver) offerWheel(wheel string, origin wheelOrigin, tree *os.Root) error {
	filename := filepath.Base(wheel)
	metadata, err := pyproject.WheelMetadata(wheel)
	if err != nil {
		return err
	}
	for _, requirement := range metadata.Requirements() {
		if requirement.URL != "" && !r.project.SourceOf(requirement.Name, r.environment).IsOwn() {
			r.setSource(requirement.Name, pyproject.ReferenceIn(tree, sourcePath, filename, requirement.URL))
		}
	}
	r.origins[filename] = origin
	offered := filepath.Join(r.builtDir, filename)
	if metadata.Replaced(r.overriddenOrByName) == metadata {
		return os.Rename(wheel, offered)
	}
	file, err := os.Create(offered)
	if err != nil {
		return err
	}
	return errors.Join(pyproject.CopyWheel(file, wheel, r.overriddenOrByName), file.Close())
}

func (r *resolver) overriddenOrByName(requirement pyproject.Requirement) ([]string, bool) {
	if overrides, isOverridden := r.project.Overridden(requirement); isOverridden {
		return overrides, true
	}
	return r.byNameIfOwn(requirement)
}
