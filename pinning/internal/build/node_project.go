package build

import (
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"

	"vet.invalid/vet/pinning/internal/npmfile"
)

// nodeProject is the packages among the submitted files that a server needs.
type nodeProject struct {
	app      App
	home     string // the folder of the server's package.json
	entry    string // the file in home that must be there once it is built; may be empty
	installs []*nodeInstall
	builds   []string // the folders that need their build script run, each after those that it depends on
	files    []string // the archives that are dependencies
	sources  OwnSources
}

// nodeInstall is the part of a workspace that one run of npm installs.
type nodeInstall struct {
	nodeResolver
	home       string // the project's
	folders    []string
	wanted     map[string][]nodeDependency // by folder, each resolved
	needsBuild bool
}

// foldersAndRoot returns each folder whose package.json npm reads.
func (i *nodeInstall) foldersAndRoot() []string {
	if slices.Contains(i.folders, i.root) {
		return i.folders
	}
	return slices.Concat(i.folders, []string{i.root})
}

// readNodeServer returns the project of the server in the folder member. command is the one in its manifest.
func (a App) readNodeServer(member string, command []string) (*nodeProject, error) {
	pkg, _ := a.nodePackage(member)
	home := a.nodeHome(member)
	if home != member {
		return a.readNodeProject(home, "")
	}
	return a.readNodeProject(home, declaredEntry(pkg, command))
}

// readNodeProject follows the dependencies of the package in home, as far as the files in a go.
func (a App) readNodeProject(home, entry string) (*nodeProject, error) {
	p := &nodeProject{app: a, home: home, entry: entry, sources: newOwnSources()}
	if err := p.add(p.home, nil, true); err != nil {
		return nil, err
	}
	for i := 0; i < len(p.installs); i++ { // completing one may add another
		if err := p.complete(p.installs[i]); err != nil {
			return nil, err
		}
	}
	return p, nil
}

// add takes in the package in dir and what it depends on. It joins the install of its dependent, if it lies in that
// workspace. One that the server does not use is never built.
func (p *nodeProject) add(dir string, dependent *nodeInstall, isUsed bool) error {
	if slices.ContainsFunc(p.installs, func(i *nodeInstall) bool { return slices.Contains(i.folders, dir) }) {
		return nil
	}
	pkg, err := p.app.nodePackage(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	install, err := p.installOf(dir, dependent)
	if err != nil {
		return err
	}
	install.folders = append(install.folders, dir)
	needsBuild := isUsed && p.buildScript(dir) != ""
	install.needsBuild = install.needsBuild || needsBuild
	for _, dependency := range slices.Concat(pkg.dependencies(), p.undeclaredSiblings(install, dir, pkg)) {
		if dependency.field == devDependencies && !needsBuild {
			continue
		}
		if err := p.want(install, dir, pkg, dependency, isUsed); err != nil {
			return err
		}
	}
	if needsBuild {
		p.builds = append(p.builds, dir)
	}
	return nil
}

// installOf returns the install for a folder. Node finds nothing in a node_modules that is not above the folder.
func (p *nodeProject) installOf(dir string, dependent *nodeInstall) (*nodeInstall, error) {
	if dependent != nil && Within(dir, dependent.root) {
		return dependent, nil
	}
	workspace, err := p.app.findNodeWorkspace(dir)
	if err != nil {
		return nil, err
	}
	for _, install := range p.installs {
		if install.root == workspace.root {
			return install, nil
		}
	}
	install := &nodeInstall{nodeResolver: newNodeResolver(p.app, workspace), home: p.home}
	install.wanted = map[string][]nodeDependency{}
	p.installs = append(p.installs, install)
	return install, nil
}

// want resolves a dependency of the package in dir, and follows it.
func (p *nodeProject) want(i *nodeInstall, dir string, pkg nodePackage, dependency nodeDependency, isUsed bool) error {
	spec, err := i.resolve(dir, pkg, dependency)
	if err != nil && dependency.field == optionalDependencies {
		return nil
	}
	if err != nil {
		return err
	}
	dependency.spec = spec
	i.wanted[dir] = append(i.wanted[dir], dependency)
	return p.follow(i, dependency.name, spec, isUsed)
}

func (p *nodeProject) follow(i *nodeInstall, name string, spec npmfile.Spec, isUsed bool) error {
	p.sources.addName(name, sourceOf(spec))
	if spec.Kind != npmfile.Path {
		return nil
	}
	if p.app.has(spec.Location) {
		p.files = append(p.files, spec.Location)
		return nil
	}
	if pkg, _ := p.app.nodePackage(spec.Location); spec.Location != p.home {
		p.sources.addName(pkg.name, sourceOf(spec))
	}
	return p.add(spec.Location, i, isUsed)
}

// undeclaredSiblings returns the siblings that a package imports without a word in its package.json. That works for
// its author, since npm and Yarn link every member.
func (p *nodeProject) undeclaredSiblings(i *nodeInstall, dir string, pkg nodePackage) []nodeDependency {
	if len(i.members) == 0 || dir == i.root {
		return nil
	}
	imported := p.app.importedPackages(dir)
	for _, declared := range pkg.dependencies() {
		delete(imported, declared.name)
	}
	var undeclared []nodeDependency
	for _, name := range slices.Sorted(maps.Keys(imported)) {
		if sibling := i.siblings[name]; sibling != dir && slices.Contains(i.members, sibling) {
			spec := npmfile.Spec{Kind: npmfile.Workspace}
			undeclared = append(undeclared, nodeDependency{field: dependencies, name: name, spec: spec})
		}
	}
	return undeclared
}

// complete adds what an install needs that no dependency leads to.
func (p *nodeProject) complete(i *nodeInstall) error {
	for _, override := range i.allOverrides() {
		// One that leads nowhere is left out. Its name is withheld, so an install that needs it stops.
		spec, err := i.locate(i.root, "", override.Name, override.Spec)
		if err != nil || spec.Kind != npmfile.Path {
			continue
		}
		if err := p.follow(i, override.Name, spec, true); err != nil {
			return err
		}
	}
	if err := p.inheritFromRoot(i); err != nil {
		return err
	}
	if i.root == p.home {
		if err := p.addAllInside(i); err != nil {
			return err
		}
	}
	return p.noteSources(i)
}

// inheritFromRoot takes those dependencies of a workspace's root that the members import, since Node finds them too.
func (p *nodeProject) inheritFromRoot(i *nodeInstall) error {
	if slices.Contains(i.folders, i.root) {
		return nil
	}
	imported := p.app.importedPackages(i.folders...)
	for _, dependency := range i.pkg.dependencies() {
		if !imported[dependency.name] || dependency.field == devDependencies && !i.needsBuild {
			continue
		}
		if err := p.want(i, i.root, i.pkg, dependency, true); err != nil {
			return err
		}
	}
	return nil
}

// addAllInside adds what npm installs at the root of a workspace although the root does not use it.
func (p *nodeProject) addAllInside(i *nodeInstall) error {
	var folders []string
	if i.pkg.fields["workspaces"] != nil {
		folders = slices.Clone(i.members)
	}
	for _, dependency := range i.pkg.dependencies() {
		spec, err := i.resolve(i.root, i.pkg, dependency)
		if err == nil && spec.Kind == npmfile.Path && p.app.has(path.Join(spec.Location, "package.json")) {
			folders = append(folders, spec.Location)
		}
	}
	for _, dir := range folders {
		if !Within(dir, i.root) {
			continue
		}
		if err := p.add(dir, i, false); err != nil {
			return err
		}
	}
	return nil
}

// buildScript returns the name of the script that makes a folder's entry file, if that file is missing.
func (p *nodeProject) buildScript(dir string) string {
	pkg, _ := p.app.nodePackage(dir)
	entry := p.entry
	if dir != p.home {
		entry = p.app.missingExport(dir, pkg)
	}
	if entry == "" || p.app.has(path.Join(dir, entry)) {
		return ""
	}
	for _, name := range []string{"build", "prepare", "compile"} {
		if pkg.scripts[name] != "" {
			return name
		}
	}
	return ""
}
