package build

import (
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/reports"
)

const goVendorList = "vendor/modules.txt"

// readWorkspace reads the nearest go.work, and returns the folders of its modules. If none uses the server's module,
// it returns that alone.
func (p *goProject) readWorkspace() ([]string, error) {
	var candidates []string
	for _, dir := range ancestors(p.home) {
		candidates = append(candidates, path.Join(dir, "go.work"))
	}
	name := p.app.firstOf(candidates...)
	if name == "" {
		return []string{p.home}, nil
	}
	work, err := p.app.readGoWork(name)
	if err != nil {
		return nil, err
	}
	root := path.Dir(name)
	if !slices.ContainsFunc(work.Use, func(use *modfile.Use) bool { return path.Join(root, use.Path) == p.home }) {
		return []string{p.home}, nil
	}
	var folders []string
	for _, use := range work.Use {
		dir, err := p.app.dependencyFolder("in "+name, root, use.Path)
		if err != nil {
			return nil, err
		}
		folders = append(folders, dir)
	}
	p.workFile = name
	p.workReplaces = len(work.Replace) > 0
	return folders, p.addReplacements(root, work.Replace, nil)
}

func (a App) readGoWork(name string) (*modfile.WorkFile, error) {
	text, err := a.optionalText(name)
	if err != nil {
		return nil, err
	}
	work, err := modfile.ParseWork("go.work", text, nil)
	if err != nil {
		return nil, unreadable(name, err)
	}
	return work, nil
}

// needsWorkspace reports whether go.work gives the server any module that its own go.mod would not.
func (p *goProject) needsWorkspace() bool {
	if p.workFile == "" {
		return false
	}
	for dir, file := range p.used {
		isNeeded := slices.Contains(p.folders, dir)
		if dir != p.home && (isNeeded && !p.isReplacedAtHome(file.Module.Mod.Path) || p.replacesForHome(file)) {
			return true
		}
	}
	return p.workReplaces
}

func (p *goProject) isReplacedAtHome(name string) bool {
	return slices.ContainsFunc(p.used[p.home].Replace, func(r *modfile.Replace) bool {
		return r.Old.Path == name && r.Old.Version == "" && path.Join(p.home, r.New.Path) == p.local[name]
	})
}

// replacesForHome reports whether another module of the workspace has a replace line that the server's lacks.
func (p *goProject) replacesForHome(other *modfile.File) bool {
	home := p.used[p.home]
	return slices.ContainsFunc(other.Replace, func(r *modfile.Replace) bool {
		return r.Old.Path != home.Module.Mod.Path && !p.isReplacedAtHome(r.Old.Path)
	})
}

func (p *goProject) workspaceVendor() string { return path.Join(path.Dir(p.workFile), "vendor") }

// isVendored reports whether the project brings its dependencies.
func (p *goProject) isVendored() bool {
	if p.needsWorkspace() {
		return p.app.has(path.Join(path.Dir(p.workFile), goVendorList))
	}
	return p.app.has(path.Join(p.home, goVendorList))
}

// replaceRequiredSiblings has go.work replace each version of its modules that one of them requires. go would fetch
// the go.mod of that version, although it takes the code from the workspace.
func (p *goProject) replaceRequiredSiblings() error {
	if !p.needsWorkspace() || p.isVendored() {
		return nil
	}
	work, err := p.app.readGoWork(p.workFile)
	if err != nil {
		return err
	}
	for _, dir := range slices.Sorted(maps.Keys(p.used)) {
		for _, required := range p.used[dir].Require {
			sibling := p.local[required.Mod.Path]
			if p.used[sibling] == nil {
				continue
			}
			relative, _ := filepath.Rel(path.Dir(p.workFile), sibling) // both are relative to the top
			if err := work.AddReplace(required.Mod.Path, required.Mod.Version, "./"+relative, ""); err != nil {
				return err
			}
		}
	}
	return p.app.WriteFile(p.workFile, modfile.Format(work.Syntax), 0o644)
}

// sums returns the text of each file of checksums that counts, in a fixed order.
func (p *goProject) sums() string {
	if !p.needsWorkspace() {
		return p.app.text(path.Join(p.home, "go.sum"))
	}
	sums := p.app.text(p.workFile + ".sum")
	for _, dir := range slices.Sorted(maps.Keys(p.used)) {
		sums += p.app.text(path.Join(dir, "go.sum"))
	}
	return sums
}

// reportUnsummed says in the report which modules go had to add to the checksums that were submitted.
func (g goBuilder) reportUnsummed(submitted string, dependencies []reports.Package) {
	var missing []string
	for _, d := range dependencies {
		if d.Hash != "" && !strings.Contains(submitted, d.Name+" "+d.Version+" "+d.Hash) {
			missing = append(missing, d.Name+"@"+d.Version)
		}
	}
	slices.Sort(missing)
	if submitted != "" && len(missing) > 0 {
		g.lockNotObeyed(path.Join(g.project.home, "go.sum"),
			"the build needs modules that it does not have: "+safetext.List(slices.Compact(missing), 8))
	}
}
