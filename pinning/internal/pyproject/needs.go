package pyproject

import (
	"io/fs"
	"os"
	"slices"
)

// LocalNeeds returns the folders and files of a tree that installing a project may need, with any extra and on any
// platform: its path dependencies and siblings, and theirs in turn.
func LocalNeeds(tree *os.Root, project Project) (folders, files []string, err error) {
	walk := needsWalk{tree: tree, projects: []Project{project}, seen: map[string]bool{}}
	walk.addProject(project)
	for _, unnamed := range project.Unnamed {
		if err := walk.addSource(unnamed.Source); err != nil {
			return nil, nil, err
		}
	}
	for i := 0; i < len(walk.names); i++ {
		if err := walk.addPackage(walk.names[i]); err != nil {
			return nil, nil, err
		}
	}
	return walk.folders, walk.files, nil
}

// needsWalk follows a project's dependencies as far as files tell them.
type needsWalk struct {
	tree           *os.Root
	projects       []Project
	names          []string // of the packages that may be needed
	seen           map[string]bool
	folders, files []string
}

func (w *needsWalk) addNames(names ...string) {
	for _, name := range names {
		if !w.seen[name] {
			w.seen[name] = true
			w.names = append(w.names, name)
		}
	}
}

func (w *needsWalk) addProject(project Project) {
	requirements := slices.Concat(project.RequirementsWith(sortedKeys(project.Extras)), project.BuildRequirements)
	for _, text := range requirements {
		requirement, _ := ParseRequirement(text)
		w.addNames(requirement.Name)
	}
	if project.NeedsBuild { // it may turn out to need any
		w.addNames(sortedKeys(project.Sources)...)
	}
}

func (w *needsWalk) addPackage(name string) error {
	var sources []Source
	for _, project := range w.projects {
		sources = append(sources, project.Sources[name]...)
	}
	for _, lock := range w.projects[0].Locks {
		for _, locked := range lock.Packages[name] {
			sources = append(sources, locked.Source)
			w.addNames(locked.Needs...)
		}
	}
	for _, source := range sources {
		if err := w.addSource(source); err != nil {
			return err
		}
	}
	return nil
}

// addSource passes over a path that is not there. If it is needed after all, the install says so.
func (w *needsWalk) addSource(source Source) error {
	isLocal := (source.Kind == Path || source.Kind == Wheels) && fs.ValidPath(source.Location)
	if !isLocal || slices.Contains(w.folders, source.Location) {
		return nil
	}
	info, err := w.tree.Stat(source.Location)
	if err != nil {
		return nil //nolint:nilerr // see above
	}
	if !info.IsDir() || source.Kind == Wheels {
		w.files = append(w.files, source.Archives("")...)
		return nil
	}
	if !source.HoldsProject() {
		return nil
	}
	w.folders = append(w.folders, source.Location)
	dependency, err := ReadDependency(w.tree, source.ProjectFolder())
	if err != nil {
		return err
	}
	w.files = append(w.files, dependency.Files...)
	w.projects = append(w.projects, dependency)
	w.addProject(dependency)
	return nil
}
