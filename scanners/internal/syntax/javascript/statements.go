package javascript

import (
	"cmp"
	"strconv"

	"github.com/tdewolff/parse/v2/js"

	"vet.invalid/vet/scanners/internal/syntax"
)

type lowering struct {
	source  []byte
	names   map[*js.Var]string
	this    string
	objects int
	reached int
}

func nothing() *syntax.Node { return syntax.New(syntax.Block, "") }

func assign(target, value *syntax.Node) *syntax.Node {
	return syntax.New(syntax.Assign, "", target, value)
}

// block puts imports and function declarations first, as the language does.
func (l *lowering) block(statements []js.IStmt) *syntax.Node {
	var hoisted, rest []*syntax.Node
	for _, statement := range statements {
		switch statement.(type) {
		case *js.FuncDecl, *js.ImportStmt:
			hoisted = append(hoisted, l.statement(statement))
		default:
			rest = append(rest, l.statement(statement))
		}
	}
	return syntax.New(syntax.Block, "", append(hoisted, rest...)...)
}

func (l *lowering) statement(statement js.IStmt) *syntax.Node {
	switch n := statement.(type) {
	case *js.BlockStmt:
		if n != nil {
			return l.block(n.List)
		}
	case *js.ExprStmt:
		return l.expression(n.Value)
	case *js.IfStmt:
		return syntax.New(syntax.If, "", l.expression(n.Cond), l.statement(n.Body), l.statement(n.Else))
	case *js.WhileStmt:
		return syntax.New(syntax.If, "", l.expression(n.Cond), l.statement(n.Body))
	case *js.DoWhileStmt:
		return syntax.New(syntax.Block, "", l.statement(n.Body), l.expression(n.Cond))
	case *js.WithStmt:
		return syntax.New(syntax.Block, "", l.expression(n.Cond), l.statement(n.Body))
	case *js.ForStmt:
		return syntax.New(syntax.Block, "", l.expression(n.Init), syntax.New(syntax.If, "", l.expression(n.Cond), l.statement(n.Body), l.expression(n.Post)))
	case *js.ForInStmt:
		keys := syntax.New(syntax.Call, "", syntax.New(syntax.Member, "keys", syntax.New(syntax.Name, "Object")), l.expression(n.Value))
		return l.loop(n.Init, keys, n.Body)
	case *js.ForOfStmt:
		return l.loop(n.Init, l.expression(n.Value), n.Body)
	case *js.SwitchStmt:
		branches := syntax.New(syntax.If, "", l.expression(n.Init))
		for _, clause := range n.List {
			branches.Kids = append(branches.Kids, syntax.New(syntax.Block, "", l.expression(clause.Cond), l.block(clause.List)))
		}
		return branches
	case *js.ReturnStmt:
		return syntax.New(syntax.Return, "", l.expression(n.Value))
	case *js.ThrowStmt:
		return syntax.New(syntax.Block, "", l.expression(n.Value))
	case *js.LabelledStmt:
		return l.statement(n.Value)
	case *js.TryStmt:
		caught := syntax.New(syntax.If, "", assign(l.pattern(n.Binding), nothing()), l.statement(n.Catch))
		return syntax.New(syntax.Block, "", l.statement(n.Body), caught, l.statement(n.Finally))
	case *js.ImportStmt:
		return l.importing(n)
	case *js.ExportStmt:
		return l.exporting(n)
	case js.IExpr:
		return l.expression(n)
	}
	return nothing()
}

func (l *lowering) loop(variable js.IExpr, items *syntax.Node, body *js.BlockStmt) *syntax.Node {
	var target *syntax.Node
	if declared, ok := variable.(*js.VarDecl); ok && len(declared.List) > 0 {
		target = l.pattern(declared.List[0].Binding)
	} else {
		target = l.expression(variable)
	}
	return syntax.New(syntax.Block, "", assign(target, syntax.New(syntax.Each, "", items)), l.statement(body))
}

// name leaves the names of the module's own scope bare, since imports and exports name them by text.
func (l *lowering) name(v *js.Var) *syntax.Node {
	for v.Link != nil {
		v = v.Link
	}
	name, known := l.names[v]
	if !known {
		if name = unescape(v.Data); v.Decl != js.NoDecl {
			name += "#" + strconv.Itoa(len(l.names))
		}
		l.names[v] = name
	}
	return syntax.New(syntax.Name, name)
}

func (l *lowering) importing(n *js.ImportStmt) *syntax.Node {
	module := syntax.New(syntax.Import, unquote(n.Module)).At(l.offset(n.Module))
	block := syntax.New(syntax.Block, "", module)
	for _, alias := range append(n.List, js.Alias{Name: []byte("default"), Binding: n.Default}) {
		if alias.Binding != nil {
			block.Kids = append(block.Kids, assign(syntax.New(syntax.Name, unescape(alias.Binding)), memberOf(module, alias)))
		}
	}
	return block
}

func memberOf(module *syntax.Node, alias js.Alias) *syntax.Node {
	if name := cmp.Or(unquote(alias.Name), unquote(alias.Binding)); name != "*" {
		return syntax.New(syntax.Member, name, module)
	}
	return module
}

func (l *lowering) exporting(n *js.ExportStmt) *syntax.Node {
	block := syntax.New(syntax.Block, "")
	export := func(name string, value *syntax.Node) {
		block.Kids = append(block.Kids, assign(syntax.New(syntax.Member, name, syntax.New(syntax.Name, "exports")), value))
	}
	if n.Default {
		export("default", l.expression(n.Decl))
		return block
	}
	block.Kids = append(block.Kids, l.expression(n.Decl))
	for _, alias := range n.List {
		if n.Module != nil {
			export(unquote(alias.Binding), memberOf(syntax.New(syntax.Import, unquote(n.Module)), alias))
		} else if alias.Name != nil {
			export(unquote(alias.Binding), syntax.New(syntax.Name, unescape(alias.Name)))
		}
	}
	return block
}

func (l *lowering) pattern(binding js.IBinding) *syntax.Node {
	switch n := binding.(type) {
	case *js.Var:
		if n != nil {
			return l.name(n)
		}
	case *js.BindingArray:
		return l.patterns(n.List, n.Rest)
	case *js.BindingObject:
		object := syntax.New(syntax.Object, "", l.pattern(n.Rest))
		for _, item := range n.List {
			object.Kids = append(object.Kids, l.field(item.Key, l.element(item.Value))...)
		}
		return object
	}
	return nothing()
}

func (l *lowering) patterns(elements []js.BindingElement, rest js.IBinding) *syntax.Node {
	list := syntax.New(syntax.List, "")
	for _, element := range elements {
		list.Kids = append(list.Kids, l.element(element))
	}
	if rest != nil {
		list.Kids = append(list.Kids, l.pattern(rest))
	}
	return list
}

func (l *lowering) element(element js.BindingElement) *syntax.Node {
	if element.Default != nil {
		return assign(l.pattern(element.Binding), l.expression(element.Default))
	}
	return l.pattern(element.Binding)
}
