package pyproject

import (
	"cmp"
	"path"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"vet.invalid/vet/internal/files/textfile"
)

// workspace is [tool.uv.workspace], or its like in PDM and Rye. Its patterns start at its root.
type workspace struct{ Members, Exclude []string }

func (f pyprojectFile) workspace() *workspace {
	return cmp.Or(f.Tool.UV.Workspace, f.Tool.PDM.Workspace, f.Tool.Rye.Workspace)
}

// includes reports whether the workspace whose root is the folder root has some folder as a member.
func (w *workspace) includes(root, folder string) bool {
	matches := func(pattern string) bool {
		isMatch, _ := doublestar.Match(path.Join(root, pattern), folder)
		return isMatch
	}
	return w != nil && slices.ContainsFunc(w.Members, matches) && !slices.ContainsFunc(w.Exclude, matches)
}

// findWorkspace returns the pyproject.toml of the workspace that the project belongs to, or else the project's own.
func (r *reader) findWorkspace(own place, ownFile pyprojectFile) (place, pyprojectFile, error) {
	if ownFile.workspace() != nil || !r.has(own.file) {
		return own, ownFile, nil
	}
	for dir := own.dir; dir != "."; {
		dir = path.Dir(dir)
		at := r.at(dir, "pyproject.toml")
		var file pyprojectFile
		if err := r.readTOML(at.file, &file); err != nil {
			return place{}, pyprojectFile{}, err
		}
		if file.workspace().includes(dir, own.dir) || file.dependsOnFolder(at, own.dir) && !r.hasLock(own.dir) {
			return at, file, nil
		}
	}
	return own, ownFile, nil
}

// dependsOnFolder reports whether a project takes a package from some folder. That is how Poetry and PDM make one
// project, with one lock, of several.
func (f pyprojectFile) dependsOnFolder(at place, folder string) bool {
	isFolder := func(source Source) bool { return source.Kind == Path && source.Location == folder }
	for _, sources := range f.readAlone(at).Sources {
		if slices.ContainsFunc(sources, isFolder) {
			return true
		}
	}
	return false
}

// readAlone returns what a pyproject.toml further up says by itself. Its faults are left to whoever relies on it.
func (f pyprojectFile) readAlone(at place) Project {
	r := newReader(at.tree, at.dir)
	r.addStandardTables(at, f)
	_ = r.addPoetry(at, f.Tool.Poetry)
	_ = r.addRootSettings(at, f)
	r.settleIndexes()
	return r.Project
}

// membersOf returns the folder of each package of a workspace, its root included.
func (r *reader) membersOf(at place, root pyprojectFile) map[string]string {
	members := map[string]string{}
	if root.workspace() == nil {
		return members
	}
	if root.name() != "" {
		members[NormalName(root.name())] = at.dir
	}
	for _, pattern := range root.workspace().Members {
		folders, _ := doublestar.Glob(r.tree.FS(), path.Join(at.dir, pattern), doublestar.WithNoFollow())
		for _, folder := range folders {
			if !root.workspace().includes(at.dir, folder) {
				continue
			}
			if name := nameAt(at.source(Path, folder)); name != "" {
				members[name] = folder
			}
		}
	}
	return members
}

// nameAt returns the normal name of the project at a source, if that is a folder whose pyproject.toml states one.
// A folder that gives none is not the project's fault, so it is no error.
func nameAt(source Source) string {
	if source.Kind != Path {
		return ""
	}
	var file struct {
		Project struct{ Name string }
		Tool    struct{ Poetry struct{ Name string } }
	}
	text, _ := textfile.ReadIn(source.Tree, path.Join(source.ProjectFolder(), "pyproject.toml"))
	_ = textfile.DecodeTOML(text, &file)
	return NormalName(cmp.Or(file.Project.Name, file.Tool.Poetry.Name))
}
