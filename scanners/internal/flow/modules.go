package flow

import (
	"path"
	"strings"

	"vet.invalid/vet/scanners/internal/syntax"
)

// module is a file, with the variables that it has set.
type module struct {
	File
	index   int
	globals map[string]*variable // shared by the files of a Go package
	locals  map[string]*variable // of all its functions: package syntax has made their names unique
	stars   []*value             // the modules of which it imports every name
	exports *value
	loaded  bool
}

// ownPackage begins the ref of a Python package that is being read, whose members may be modules.
const ownPackage = "own:"

func newModules(files []File) []*module {
	modules := make([]*module, len(files))
	goPackages := map[string]map[string]*variable{}
	for i, file := range files {
		globals := map[string]*variable{}
		if file.Language == syntax.Go {
			folder := path.Dir(file.Name)
			if goPackages[folder] == nil {
				goPackages[folder] = globals
			}
			globals = goPackages[folder]
		}
		modules[i] = &module{File: file, index: i, globals: globals, locals: map[string]*variable{}, exports: unknown()}
	}
	return modules
}

// importNames returns the names under which other files import a file.
func importNames(file File) []string {
	stem := withoutExtension(file.Name)
	shortest := stem
	if base := path.Base(stem); base == "index" || base == "__init__" || file.Language == syntax.Go {
		shortest = path.Dir(stem)
	}
	switch file.Language {
	case syntax.Python, syntax.Go:
		return []string{qualified(file.Language, shortest)}
	case syntax.MaybeJavaScript:
		return []string{file.Name}
	}
	return []string{file.Name, shortest, stem}
}

// qualified keeps the name of a Python or Go module apart from those of other languages.
func qualified(language syntax.Language, name string) string { return string(language) + name }

func withoutExtension(name string) string { return strings.TrimSuffix(name, path.Ext(name)) }

// load reads a module, unless that has been done, and collects its exports.
func (a *analysis) load(m *module) {
	if m.loaded || a.depth > maxCallDepth {
		return
	}
	m.loaded = true
	if m.Language != syntax.Python && m.Language != syntax.Go {
		commonJS := &value{ref: "module", fields: map[string]*value{"exports": m.exports}}
		m.globals["exports"] = &variable{value: m.exports}
		m.globals["module"] = &variable{value: commonJS}
	}
	a.within(&frame{module: m}, func() { a.eval(m.Tree) })
	m.collectExports()
}

// collectExports takes module.exports, and adds every global name that it lacks.
func (m *module) collectExports() {
	if commonJS := m.globals["module"]; commonJS != nil && commonJS.value.fields["exports"] != nil {
		m.exports = commonJS.value.fields["exports"]
	}
	for name, global := range m.globals {
		if m.exports.fields == nil {
			m.exports.fields = map[string]*value{}
		}
		if m.exports.fields[name] == nil {
			m.exports.fields[name] = global.value
		}
	}
}

// importModule returns the exports of one of the program's modules, or else a library by its name.
func (a *analysis) importModule(name string) *value {
	inPython := a.module.Language == syntax.Python
	m := a.resolve(name)
	if m == nil {
		if inPython && strings.HasPrefix(name, ".") {
			return &value{ref: ownPackage + name}
		}
		return external(strings.TrimPrefix(name, "node:"))
	}
	a.load(m)
	if !inPython {
		return m.exports
	}
	exports := m.exports.clone()
	exports.ref = ownPackage + name
	return exports
}

// resolve returns the module of the program that an import names, or nil.
func (a *analysis) resolve(name string) *module {
	switch a.module.Language {
	case syntax.Python:
		return a.resolvePython(name)
	case syntax.Go:
		return a.resolveGo(name)
	}
	return a.resolveJavaScript(name)
}

// resolvePython looks for a relative name in one folder, and for an absolute one in each folder up to the top.
func (a *analysis) resolvePython(name string) *module {
	// A file of the package must not pass for the library's own module.
	if root, _, _ := strings.Cut(name, "."); libraries[root] {
		return nil
	}
	dotted := strings.TrimLeft(name, ".")
	leadingDots := len(name) - len(dotted)
	file := strings.ReplaceAll(dotted, ".", "/")
	folder := path.Dir(a.module.Name)
	for range leadingDots - 1 {
		folder = path.Dir(folder)
	}
	for {
		m := a.modules[qualified(syntax.Python, path.Join(folder, file))]
		if m != nil || leadingDots > 0 || folder == "." {
			return m
		}
		folder = path.Dir(folder)
	}
}

// resolveGo does not know the path of the Go module, so it drops ever more of the start of an import path.
func (a *analysis) resolveGo(name string) *module {
	if libraries[name] {
		return nil
	}
	for strings.Contains(name, "/") {
		_, name, _ = strings.Cut(name, "/")
		if m := a.modules[qualified(syntax.Go, name)]; m != nil {
			return m
		}
	}
	return nil
}

func (a *analysis) resolveJavaScript(name string) *module {
	if !strings.HasPrefix(name, ".") {
		return nil
	}
	file := path.Join(path.Dir(a.module.Name), name)
	if m := a.modules[file]; m != nil {
		return m
	}
	// TypeScript imports a.ts as a.js.
	return a.modules[withoutExtension(file)]
}
