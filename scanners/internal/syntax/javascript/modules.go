package javascript

import (
	"cmp"

	"github.com/tdewolff/parse/v2/js"

	"vet.invalid/vet/scanners/internal/syntax"
)

// importStatement lowers an import to the loading of its module, and an assignment for each name that it binds.
func (l *lowering) importStatement(n *js.ImportStmt) *syntax.Node {
	module := syntax.New(syntax.Import, unquote(n.Module)).At(l.offset(n.Module))
	lowered := block(module)
	defaultImport := js.Alias{Name: []byte("default"), Binding: n.Default}
	for _, alias := range append(n.List, defaultImport) {
		if alias.Binding != nil {
			name := syntax.New(syntax.Name, unescape(alias.Binding))
			lowered.Kids = append(lowered.Kids, assign(name, memberOf(module, alias)))
		}
	}
	return lowered
}

// memberOf returns what an alias takes from a module: one member, or with "*" the whole.
func memberOf(module *syntax.Node, alias js.Alias) *syntax.Node {
	name := cmp.Or(unquote(alias.Name), unquote(alias.Binding))
	if name == "*" {
		return module
	}
	return syntax.New(syntax.Member, name, module)
}

// exportStatement lowers an export to assignments to the members of "exports", as in CommonJS. A global that keeps
// its name needs none, since package flow takes every global for an export.
func (l *lowering) exportStatement(n *js.ExportStmt) *syntax.Node {
	lowered := block()
	declaration := l.expression(n.Decl)
	if n.Default {
		lowered.Kids = append(lowered.Kids, export("default", declaration))
		return lowered
	}
	lowered.Kids = append(lowered.Kids, declaration)
	for _, alias := range n.List {
		name := unquote(alias.Binding)
		switch {
		case n.Module != nil:
			module := syntax.New(syntax.Import, unquote(n.Module))
			lowered.Kids = append(lowered.Kids, export(name, memberOf(module, alias)))
		case alias.Name != nil:
			lowered.Kids = append(lowered.Kids, export(name, syntax.New(syntax.Name, unescape(alias.Name))))
		}
	}
	return lowered
}

func export(name string, value *syntax.Node) *syntax.Node {
	return assign(syntax.New(syntax.Member, name, syntax.New(syntax.Name, "exports")), value)
}
