package build

import (
	"context"
	"encoding/json"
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

// rewriteForNpm says in npm's terms what the project says in those of any package manager, and leaves out the parts
// of a workspace that are not needed. That spares running a second package manager.
func (in *installer) rewriteForNpm(ctx context.Context) error {
	for _, dir := range in.foldersAndRoot() {
		if err := in.rewritePackage(ctx, dir); err != nil {
			return err
		}
	}
	if in.hasNpmLock() {
		if err := in.rewriteNpmLock(); err != nil {
			return err
		}
	}
	return in.App.RemoveAll(path.Join(in.root, "yarn.lock")) // npm would rewrite it
}

func (in *installer) rewritePackage(ctx context.Context, dir string) error {
	file := path.Join(dir, "package.json")
	if !in.App.has(file) && dir != in.root {
		return nil
	}
	pkg, _ := in.App.nodePackage(dir)
	fields := pkg.withoutDependencies()
	for _, dependency := range slices.Concat(in.spareDependencies(dir, pkg), in.wanted[dir]) {
		spec, err := in.supplyDirect(ctx, dependency)
		if err != nil {
			return err
		}
		listDependency(fields, dependency, spec)
	}
	if dir == in.root {
		overrides := in.npmOverrides()
		in.mapNpmOverrides(overrides, "", in.overrideForNpm)
		fields["overrides"] = overrides
		fields["workspaces"] = in.workspacesForNpm()
		maps.DeleteFunc(fields, func(_ string, value any) bool { return isEmpty(value) })
	}
	if original, err := in.App.ReadFile(file); err == nil {
		in.originals[file] = original
	}
	return in.App.writeJSON(file, fields)
}

// withoutDependencies returns the fields of a package.json but for dependencyFields, and for devEngines, with which
// npm would refuse to stand in for another package manager.
func (p nodePackage) withoutDependencies() map[string]any {
	fields := map[string]any{}
	for name, value := range p.fields {
		if name != "devEngines" && !slices.Contains(dependencyFields, name) {
			fields[name] = value
		}
	}
	return fields
}

// listDependency adds a dependency to the fields of a package.json, unless spec is empty.
func listDependency(fields map[string]any, dependency nodeDependency, spec string) {
	if spec == "" {
		return
	}
	list, isListed := fields[dependency.field].(map[string]string)
	if !isListed {
		list = map[string]string{}
		fields[dependency.field] = list
	}
	list[dependency.name] = spec
}

func isEmpty(value any) bool {
	encoded, _ := json.Marshal(value)
	return string(encoded) == "null"
}

func (a App) writeJSON(name string, value any) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return a.WriteFile(name, text, 0o644)
}

// spareDependencies returns those dependencies of a folder that the server does not need, but that a build may use.
// Where the server is the root they stay even with no build, since the source digest covers them.
func (in *installer) spareDependencies(dir string, pkg nodePackage) []nodeDependency {
	if !in.needsBuild && in.root != in.home {
		return nil
	}
	var spare []nodeDependency
	for _, dependency := range pkg.dependencies() {
		isWanted := slices.ContainsFunc(in.wanted[dir], func(wanted nodeDependency) bool {
			return wanted.name == dependency.name && wanted.field == dependency.field
		})
		spec, err := in.resolve(dir, pkg, dependency)
		if isWanted || err != nil {
			continue
		}
		if spec.Kind != npmfile.Path && in.hasNpmLock() && !in.needsBuild { // npm will not ask for it
			spare = append(spare, nodeDependency{devDependencies, dependency.name, npmfile.Spec{Range: spec.Text}})
		} else if in.isAtHand(dependency.name, spec) {
			spare = append(spare, nodeDependency{devDependencies, dependency.name, spec})
		}
	}
	return spare
}

// isAtHand reports whether npm can have a dependency with no help.
func (in *installer) isAtHand(name string, spec npmfile.Spec) bool {
	if spec.Kind == npmfile.Path {
		return slices.Contains(in.folders, spec.Location) || in.App.has(spec.Location)
	}
	return spec.Kind == npmfile.Registry && !in.registry.Withholds(spec.RealName(name))
}

// supplyDirect fetches a dependency of a submitted package if npm cannot, and returns what to tell npm.
func (in *installer) supplyDirect(ctx context.Context, dependency nodeDependency) (string, error) {
	spec := dependency.spec
	address := launch.WithoutCredentials(spec.Text)
	var err error
	switch spec.Kind {
	case npmfile.Git:
		err = in.supply(ctx, in.git.request(dependency.name, spec))
	case npmfile.URL:
		err = fmt.Errorf("package.json depends on %s, which is not a registry package\n"+
			"  next: depend on a package of the registry, a git repository or a folder", safetext.Line(address))
	}
	if err == nil {
		return in.specForNpm(dependency.name, spec), nil
	}
	in.refuse([]string{address})
	if dependency.field == optionalDependencies {
		return "", nil
	}
	return "", err
}

// specForNpm returns what npm is to install for a resolved dependency, or "" for nothing.
func (in *installer) specForNpm(name string, spec npmfile.Spec) string {
	switch spec.Kind {
	case npmfile.Registry:
		return spec.ForNpm()
	case npmfile.Path:
		return "file:" + inApp(spec.Location)
	case npmfile.Git:
		return in.git.request(name, spec).specForNpm()
	case npmfile.Removed:
		return ""
	}
	return spec.Text
}

// overrideForNpm is specForNpm for an override, which is not resolved yet. For one that leads nowhere it asks for
// the registry's package, which is withheld.
func (in *installer) overrideForNpm(name string, spec npmfile.Spec) string {
	located, err := in.locate(in.root, "", name, spec)
	if err != nil || located.Kind == npmfile.URL {
		return "*"
	}
	return in.specForNpm(name, located)
}

// workspacesForNpm returns the needed members, so that npm links each of them for all that ask for its name.
func (in *installer) workspacesForNpm() []string {
	var members []string
	for _, dir := range in.members {
		if slices.Contains(in.folders, dir) {
			members = append(members, in.fromRoot(dir))
		}
	}
	return members
}

func (i *nodeInstall) fromRoot(dir string) string {
	relative, _ := filepath.Rel(i.root, dir) // both are relative to the top
	return relative
}

// rewriteNpmLock takes the folders that are not needed out of npm's lock, and points it at vet's git packages.
func (in *installer) rewriteNpmLock() error {
	var file map[string]any
	if err := in.App.readJSON(in.lockFile, &file); err != nil {
		return err
	}
	entries, _ := file["packages"].(map[string]any)
	for key, value := range entries {
		entry, _ := value.(map[string]any)
		resolved, _ := entry["resolved"].(string)
		folder, _, _ := strings.Cut("/"+key, "/node_modules/")
		if entry["link"] == true {
			folder = resolved
		}
		folder = path.Join(in.root, folder)
		if !slices.Contains(in.foldersAndRoot(), folder) && Within(folder, in.root) && in.root != in.home {
			delete(entries, key)
		}
	}
	in.redirectLockedGit(entries)
	return in.App.writeJSON(in.lockFile, file)
}
