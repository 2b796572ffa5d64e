package build

import (
	"go/parser"
	"go/token"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
)

// goProject is the modules among the submitted files that a server needs.
type goProject struct {
	app      App
	home     string                   // the folder of the server's go.mod
	workFile string                   // the go.work that uses it, if there is one
	used     map[string]*modfile.File // by folder: the modules of go.work, or else the server's alone
	local    map[string]string        // the folder of each module that is used or replaced by one
	replaced map[string]bool          // the modules that have any replacement
	folders  []string                 // of the modules that are needed
	sources  OwnSources

	workReplaces bool // go.work has replacements of its own
}

// goNeeds returns what the Go server in the folder member needs of the tree around it.
func (a App) goNeeds(member string) (Needs, error) {
	p, err := a.readGoProject(member)
	if err != nil {
		return Needs{}, err
	}
	needs := Needs{Folders: p.folders, OwnSources: p.sources}
	if p.needsWorkspace() {
		// Every module of a workspace has a say in which versions are used.
		needs.Files = []string{p.workFile, p.workFile + ".sum"}
		needs.Folders = append(needs.Folders, p.workspaceVendor())
		for _, dir := range slices.Concat(slices.Collect(maps.Keys(p.used)), slices.Collect(maps.Values(p.local))) {
			needs.Files = append(needs.Files, inFolder(dir, "go.mod", "go.sum")...)
		}
		return needs, nil
	}
	for _, dir := range p.local { // go reads the go.mod of a replacement that only some dependency requires
		needs.Files = append(needs.Files, path.Join(dir, "go.mod"))
	}
	return needs, nil
}

func (a App) readGoProject(member string) (*goProject, error) {
	p := &goProject{
		app:      a,
		home:     a.goHome(member),
		used:     map[string]*modfile.File{},
		local:    map[string]string{},
		replaced: map[string]bool{},
		sources:  newOwnSources(),
	}
	if !a.has(path.Join(p.home, "go.mod")) {
		return p, nil
	}
	folders, err := p.readWorkspace()
	if err != nil {
		return nil, err
	}
	for _, dir := range folders {
		if p.used[dir], err = a.readGoMod(dir); err != nil {
			return nil, err
		}
		p.local[p.used[dir].Module.Mod.Path] = dir
	}
	for _, dir := range folders {
		if err := p.addReplacements(dir, p.used[dir].Replace, p.used[dir].Require); err != nil {
			return nil, err
		}
	}
	for name, dir := range p.local {
		if dir != p.home { // a dependency may require an older release of the server's own module
			p.sources.addName(name, "the folder "+dir)
		}
	}
	return p, p.add(p.home)
}

// goHome returns the folder of the member's go.mod. Loose files that import only the standard library need none.
func (a App) goHome(member string) string {
	for _, dir := range ancestors(member) {
		if !a.has(path.Join(dir, "go.mod")) {
			continue
		}
		own := modfile.ModulePath([]byte(a.text(path.Join(dir, "go.mod"))))
		isForeign := func(imported string) bool {
			first, _, _ := strings.Cut(imported, "/")
			return strings.Contains(first, ".") || own != "" && Within(imported, own)
		}
		if dir == member || slices.ContainsFunc(a.goImports(member), isForeign) {
			return dir
		}
		break
	}
	return member
}

// goImports returns the packages that the files below dir import, without those of tests.
func (a App) goImports(dir string) []string {
	isCode := func(name string) bool { return path.Ext(name) == ".go" && !strings.HasSuffix(name, "_test.go") }
	imported := map[string]bool{}
	for _, name := range a.filesBelow(dir, isCode) {
		// What cannot be parsed is for the compiler to report.
		file, _ := parser.ParseFile(token.NewFileSet(), name, a.text(name), parser.ImportsOnly)
		for _, spec := range file.Imports {
			importPath, _ := strconv.Unquote(spec.Path.Value)
			imported[importPath] = true
		}
	}
	return slices.Sorted(maps.Keys(imported))
}

func (a App) readGoMod(dir string) (*modfile.File, error) {
	name := path.Join(dir, "go.mod")
	text, err := a.optionalText(name)
	if err != nil {
		return nil, err
	}
	// As go does for "require a.test/lib main", this leaves to it what is not yet a version.
	file, err := modfile.Parse("go.mod", text, func(_, version string) (string, error) {
		if canonical := module.CanonicalVersion(version); canonical != "" {
			return canonical, nil
		}
		return "v0.0.0", nil
	})
	if err != nil {
		return nil, unreadable(name, err)
	}
	if file.Module == nil {
		file.Module = &modfile.Module{}
	}
	return file, nil
}

// addReplacements takes in the replace lines of a file in dir. A folder that is missing matters only if required.
func (p *goProject) addReplacements(dir string, replacements []*modfile.Replace, required []*modfile.Require) error {
	for _, replacement := range replacements {
		name := replacement.Old.Path
		if p.replaced[name] {
			continue
		}
		p.replaced[name] = replacement.Old.Version == ""
		if replacement.New.Version != "" { // by a module, which go fetches in its place
			continue
		}
		folder, err := p.app.dependencyFolder(name, dir, replacement.New.Path)
		isRequired := slices.ContainsFunc(required, func(r *modfile.Require) bool { return r.Mod.Path == name })
		if err != nil && isRequired && !p.app.has(path.Join(p.home, goVendorList)) {
			return err
		}
		if _, isUsed := p.local[name]; err == nil && !isUsed {
			p.local[name] = folder
		}
	}
	return nil
}

// add takes in the module in dir, and the local ones that it requires or imports.
func (p *goProject) add(dir string) error {
	if slices.Contains(p.folders, dir) {
		return nil
	}
	p.folders = append(p.folders, dir)
	file, err := p.app.readGoMod(dir)
	if err != nil {
		return err
	}
	// go heeds no replace line of a dependency, and would take whatever is published under that name.
	for _, replacement := range file.Replace {
		name := replacement.Old.Path
		isElsewhere := replacement.Old.Version == "" && replacement.New.Path != name
		if isElsewhere && p.used[dir] == nil && !p.replaced[name] && p.local[name] == "" {
			p.sources.addName(name, replacement.New.Path+" in "+path.Join(dir, "go.mod"))
		}
	}
	imports := p.app.goImports(dir)
	for _, name := range slices.Sorted(maps.Keys(p.local)) {
		isRequired := slices.ContainsFunc(file.Require, func(r *modfile.Require) bool { return r.Mod.Path == name })
		isImported := slices.ContainsFunc(imports, func(imported string) bool { return p.moduleOf(imported) == name })
		if !isRequired && !isImported {
			continue
		}
		if err := p.add(p.local[name]); err != nil {
			return err
		}
	}
	return nil
}

// moduleOf returns the local module with the longest path that could hold a package.
func (p *goProject) moduleOf(importPath string) string {
	for _, prefix := range ancestors(strings.TrimLeft(importPath, "/")) {
		if p.local[prefix] != "" {
			return prefix
		}
	}
	return ""
}
