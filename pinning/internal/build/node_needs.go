package build

import (
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"vet.invalid/vet/pinning/internal/npmfile"
)

// nodeNeeds returns what the Node server in the folder member needs of the tree around it.
func (a App) nodeNeeds(member string, command []string) (Needs, error) {
	if home := a.nodeHome(member); !a.has(path.Join(home, "package.json")) {
		return Needs{}, nil
	}
	project, err := a.readNodeServer(member, command)
	if err != nil {
		return Needs{}, err
	}
	needs := Needs{Files: project.files, OwnSources: project.sources}
	if project.standsAlone(member) {
		return needs, nil
	}
	for _, install := range project.installs {
		needs.Folders = append(needs.Folders, install.folders...)
		needs.Files = slices.Concat(needs.Files, install.rootFiles(), install.typeScriptSettings())
	}
	return needs, nil
}

// standsAlone reports whether a member would be installed no differently without the workspace around it.
func (p *nodeProject) standsAlone(member string) bool {
	i := p.installs[0]
	if len(p.installs) > 1 || !slices.Equal(i.folders, []string{member}) || len(i.typeScriptSettings()) > 0 {
		return false
	}
	pkg, _ := p.app.nodePackage(member)
	usesCatalog := slices.ContainsFunc(pkg.dependencies(), func(d nodeDependency) bool {
		return d.spec.Kind == npmfile.Catalog
	})
	if usesCatalog || len(i.wanted[i.root]) > 0 || i.needsBuild && len(i.pkg.dependencies()) > 0 {
		return false
	}
	rootHasLock := p.app.firstOf(inFolder(i.root, allLockFiles...)...) != ""
	rootHasSay := rootHasLock || len(i.allOverrides()) > 0
	return !rootHasSay || len(i.wanted[member]) == 0 && !i.needsBuild
}

var allLockFiles = slices.Concat(npmfile.LockFiles, npmfile.UnreadLockFiles)

// rootFiles returns the files that describe the workspace. Those that may hold a token are not among them.
func (i *nodeInstall) rootFiles() []string {
	files := inFolder(i.root, slices.Concat(allLockFiles, []string{"package.json", pnpmWorkspaceFile, "lerna.json"})...)
	yarnFile := path.Join(i.root, ".yarnrc.yml")
	if text := i.app.text(yarnFile); strings.Contains(text, "catalog") && !strings.Contains(text, "npmAuth") {
		files = append(files, yarnFile)
	}
	return files
}

// relativeExtends captures the file in `"extends": "../../tsconfig.base.json"`.
var relativeExtends = regexp.MustCompile(`"extends"\s*:\s*\[?\s*"(\.[^"]+)"`)

// typeScriptSettings returns the files that the packages' tsconfig.json extend, outside those packages.
// Only a build reads them.
func (i *nodeInstall) typeScriptSettings() []string {
	if !i.needsBuild {
		return nil
	}
	var files []string
	for _, dir := range i.folders {
		files = append(files, i.app.glob(path.Join(dir, "tsconfig*.json"))...)
	}
	for next := 0; next < len(files); next++ {
		for _, match := range relativeExtends.FindAllStringSubmatch(i.app.text(files[next]), -1) {
			extended := path.Join(path.Dir(files[next]), match[1])
			if file := i.app.firstOf(extended, extended+".json"); file != "" && !slices.Contains(files, file) {
				files = append(files, file)
			}
		}
	}
	return slices.DeleteFunc(files, func(file string) bool {
		return slices.ContainsFunc(i.folders, func(dir string) bool { return Within(file, dir) })
	})
}

// noteSources adds all that a workspace says of where packages come from, whether or not they are installed.
func (p *nodeProject) noteSources(i *nodeInstall) error {
	for name, dir := range i.siblings {
		if dir != i.root || dir != p.home { // a root may well wrap a published package of its own name
			p.sources.addName(name, "the folder "+dir)
		}
	}
	for _, override := range i.allOverrides() {
		p.sources.addName(override.Name, sourceOf(override.Spec))
	}
	for _, locked := range i.lock.Packages {
		if !locked.IsFromRegistry() {
			p.sources.addName(locked.Name, sourceOf(locked.Source))
		}
	}
	for _, dir := range i.foldersAndRoot() {
		pkg, _ := p.app.nodePackage(dir)
		for _, dependency := range pkg.dependencies() {
			asked := i.expand(dependency.name, dependency.spec)
			p.sources.addName(dependency.name, sourceOf(i.overrides.For(pkg.name, pkg.version, dependency.name, asked)))
		}
		if err := p.noteRegistries(dir); err != nil {
			return err
		}
	}
	return nil
}

// noteRegistries reads the settings in a folder and in those above it.
func (p *nodeProject) noteRegistries(dir string) error {
	for _, folder := range ancestors(dir) {
		for _, file := range inFolder(folder, npmfile.SettingsFiles...) {
			text, err := p.app.optionalText(file)
			if err != nil {
				return err
			}
			registries, err := npmfile.ParseRegistries(path.Base(file), text)
			if err != nil {
				return unreadable(file, err)
			}
			p.sources.add(OwnSources{Registries: registries})
		}
	}
	return nil
}

// nodeHome returns the folder whose package.json is the member's: its own, or else the nearest above it, if the
// member imports something that is listed there.
func (a App) nodeHome(member string) string {
	for _, dir := range ancestors(member) {
		pkg, err := a.nodePackage(dir)
		if dir == member && a.has(path.Join(dir, "package.json")) {
			return member
		}
		if err != nil {
			continue
		}
		imported := a.importedPackages(member)
		if slices.ContainsFunc(pkg.dependencies(), func(d nodeDependency) bool { return imported[d.name] }) {
			return dir
		}
		break
	}
	return member
}

// importedPackage captures the package's name in `from "@acme/lib/x"`, `require('lib')` and `"extends": "lib/x"`.
var importedPackage = regexp.MustCompile(
	`(?:\bfrom|\b(?:import|require)\s*\(?|"extends"\s*:)\s*["']((?:@[\w.~-]+/)?\w[\w.~-]*)["'/]`)

// importedPackages returns the names of the packages that the code in some folders seems to import.
func (a App) importedPackages(folders ...string) map[string]bool {
	imported := map[string]bool{}
	isCode := func(name string) bool {
		return scriptExtension.MatchString(name) || strings.HasPrefix(name, "tsconfig")
	}
	for _, dir := range folders {
		for _, file := range a.filesBelow(dir, isCode) {
			for _, match := range importedPackage.FindAllStringSubmatch(a.text(file), -1) {
				imported[match[1]] = true
			}
		}
	}
	return imported
}

// filesBelow returns the files below root that have a wanted name, outside hidden folders and installed packages.
func (a App) filesBelow(root string, isWanted func(name string) bool) []string {
	var files []string
	_ = fs.WalkDir(a.FS(), root, func(file string, entry fs.DirEntry, err error) error {
		if err != nil || file == root {
			return nil //nolint:nilerr // copying the folder reports it
		}
		name := entry.Name()
		if entry.IsDir() && (name[0] == '.' || slices.Contains([]string{"node_modules", "vendor", "testdata"}, name)) {
			return fs.SkipDir
		}
		if entry.Type().IsRegular() && isWanted(name) {
			files = append(files, file)
		}
		return nil
	})
	return files
}
